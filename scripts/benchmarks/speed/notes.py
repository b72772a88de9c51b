"""An endless stream of agents' notes, and queries about them.

Each note is one of the 6,000 or so sentences in training/data, with new names and numbers.
"""

import calendar
import random
import re
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from faker import Faker

from scripts.benchmarks.datasets import HELD_OUT, LabelledPair, labelled_pairs

_DATA = Path(__file__).parents[2] / "training" / "data" / "pairs"
_SUBJECTS = """banking_insurance conversation data_engineering ecommerce_retail general_knowledge
healthcare_admin home_and_family human_resources machine_learning_ops manufacturing marketing_sales
mobile_and_web_development notes project_management science_and_history security_operations
travel_hospitality"""
_CAPITALISED, _NUMBER = re.compile(r"\b[A-Z][a-z]{2,}\b"), re.compile(r"(?<![\d.,:])(?!19|20)\d{2,}(?![:\d])")
_SCOPES = ("At {}: ", "For the {} account: ", "On project {}: ", "{} site: ", "In the {} team: ")
_ASKING = ("{}", "{}?", "What do we know about {}?", "Any update on {}?", "who reported {}", "latest on {}")
_FOLLOWED_UP = 0.3
_START = datetime(2025, 1, 1, tzinfo=UTC)


class Note(NamedTuple):
    text: str
    frame: str
    """The text without its names."""
    names: tuple[str, ...]
    relation: str | None = None
    """To the note with the number `earlier`: same, conflict, detail or compatible."""
    earlier: int = 0


def stream(seed: int = 0) -> Iterator[Note]:
    """No text occurs twice. About a quarter restate, contradict or extend a recent note."""
    rng, numbers = random.Random(seed), count()
    used: set[int] = set()
    later: deque[Note] = deque()
    while True:
        if len(later) > 50:
            note, follower = later.popleft(), None
        else:
            note, follower = _told(rng.choice(_pairs()), rng)
        if hash(note.text) not in used:
            used.add(hash(note.text))
            number = next(numbers)
            if follower:
                later.append(follower._replace(earlier=number))
            yield note


def texts(size: int, seed: int = 0) -> list[str]:
    return [note.text for note in islice(stream(seed), size)]


def row(number: int, text: str) -> dict:
    """As `observe_many` takes it: 40 agents in runs of ten notes, a note every 20 seconds."""
    run = number // 10
    at = _START + timedelta(seconds=20 * number)
    return {"text": text, "agent": f"agent-{run % 40}", "session": f"run-{run}", "observed_at": at}


def queries(size: int, wanted: int) -> list[tuple[str, str]]:
    """Distinct queries about the first `size` notes, each with the note that it was cut from."""
    rng, asked = random.Random(size), {}
    for note in rng.sample(list(islice(stream(), size)), min(size, 2 * wanted)):
        words = note.text.rstrip(".").split()
        length = min(len(words), rng.randint(3, 7))
        start = rng.randint(0, len(words) - length)
        phrase = " ".join(words[start : start + length])
        subject = "" if note.names[0] in phrase else f"{note.names[0]} "
        asked[rng.choice(_ASKING).format(subject + phrase)] = note.text
    return list(asked.items())[:wanted]


def mixed(pairs: int, skip: int = 0) -> list[str]:
    """Both sides of pairs that the judge was not fitted on, unchanged and shuffled."""
    rng, held_out = random.Random(0), labelled_pairs(HELD_OUT)
    rng.shuffle(held_out)
    sides = [text for pair in held_out[skip : skip + pairs] for text in (pair.a, pair.b)]
    rng.shuffle(sides)
    return sides


def _told(pair: LabelledPair, rng: random.Random) -> tuple[Note, Note | None]:
    old_names, old_numbers, frames = _parsed(pair)
    names = {old: rng.choice(_names()) for old in old_names or [""]}
    numbers = {old: str(rng.randrange(10 ** (len(old) - 1), 10 ** len(old))) for old in old_numbers}
    scope = "" if old_names else rng.choice(_SCOPES).format(names[""])

    def note(text: str, frame: str, relation: str | None) -> Note:
        text = scope + _CAPITALISED.sub(lambda word: names.get(word[0], word[0]), text)
        text = _NUMBER.sub(lambda number: numbers[number[0]], text)
        return Note(text, frame, tuple(name for name in names.values() if name in text), relation)

    first = note(pair.a, frames[0], None)
    second = note(pair.b, frames[1], pair.label) if rng.random() < _FOLLOWED_UP else None
    return first, second if second and second.names else None


@cache
def _parsed(pair: LabelledPair) -> tuple[list[str], list[str], list[str]]:
    def proper(text: str) -> list[str]:
        return [word for word in _CAPITALISED.findall(text) if word.lower() not in _common_words()]

    both = f"{pair.a} {pair.b}"
    names = list(dict.fromkeys(proper(both))) if proper(pair.a) else []
    frames = [
        " ".join(_CAPITALISED.sub(lambda word: "" if word[0] in names else word[0], text).split())
        for text in (pair.a, pair.b)
    ]
    return names, list(dict.fromkeys(_NUMBER.findall(both))), frames


@cache
def _pairs() -> list[LabelledPair]:
    return [pair for name in _SUBJECTS.split() for pair in labelled_pairs(_DATA / f"{name}.jsonl")]


@cache
def _common_words() -> set[str]:
    dates = {name.lower() for name in (*calendar.month_name, *calendar.day_name)}
    return dates | {word for pair in _pairs() for word in re.findall(r"\b[a-z]+\b", f"{pair.a} {pair.b}")}


@cache
def _names() -> list[str]:
    fake = Faker(
        ["en_US", "en_GB", "en_IE", "en_IN", "de_DE", "it_IT", "es_MX", "nl_NL"], use_weighting=False
    )
    fake.seed_instance(0)
    drawn = (name for _ in range(3000) for name in (fake.first_name(), fake.last_name()))
    return sorted({name for name in drawn if _CAPITALISED.fullmatch(name)})
