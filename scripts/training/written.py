"""Examples from the stories and clusters in `data`, which are model-written and model-labelled."""

import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from accord.projections.text.voice import attributed, is_personal
from scripts.benchmarks.datasets import json_lines
from scripts.training.examples import Example, buried, labelled, lengthened, prefixed, swapped

FOLDER = Path(__file__).parent / "data" / "notes"
Embed = Callable[..., np.ndarray]

_HARD, _EASY = 2, 3  # How many of a note's nearest earlier notes become near misses.
_LONGEST_ADDED = 170
_SPEAKERS = [
    "Ann",
    "Bo",
    "Carmen",
    "Dev",
    "Elif",
    "Femi",
    "Greta",
    "Hugo",
    "Imani",
    "Jun",
    "Karl",
    "Lucia",
    "Mo",
    "Nadia",
    "user",
    "alice",
    "bob",
]


def is_for_tuning(item: dict) -> bool:
    """One story in twelve is not trained on. The thresholds are chosen on those."""
    return "story" in item and zlib.crc32(item["story"].encode()) % 12 == 0


def examples(embed: Embed, chance: random.Random) -> Iterator[Example]:
    for file in sorted(FOLDER.glob("*.jsonl")):
        for item in json_lines(file):
            if is_for_tuning(item):
                continue
            found = _story(item, embed, chance) if "story" in item else _cluster(item, file.stem, chance)
            yield from (replace(example, english=item["language"] == "en") for example in found)


def _story(story: dict, embed: Embed, chance: random.Random) -> Iterator[Example]:
    notes = {note["id"]: note for note in story["notes"]}
    linked = defaultdict(set)
    for link in story["links"]:
        linked[link["earlier"]].add(link["later"])
        linked[link["later"]].add(link["earlier"])

    def related(id: int) -> set[int]:
        """Two notes with a link to a third may bear on each other, though their writer did not say so."""
        return {id, *linked[id], *(far for near in linked[id] for far in linked[near])}

    def pair(earlier: int, later: int, link: dict, rate: float) -> Iterator[Example]:
        one, other = notes[earlier], notes[later]
        example = labelled(one["text"], other["text"], link)
        yield from _both_ways(
            prefixed(example, *attributed((one["text"], one["agent"]), (other["text"], other["agent"]))),
            chance,
        )
        apart = sorted(notes.keys() - related(earlier) - related(later))
        spare = [text for id in apart if len(text := notes[id]["text"]) < _LONGEST_ADDED and "\n" not in text]
        for change in (lengthened, buried):
            if len(spare) > 3 and chance.random() < rate:
                yield change(example, chance.sample(spare, chance.choice([1, 1, 1, 2, 3])), chance)

    for link in story["links"]:
        if link["relation"] != "unclear":
            yield from pair(link["earlier"], link["later"], link, 0.3)

    ids = list(notes)
    vectors = embed([notes[id]["text"] for id in ids], story["language"])
    for place, id in enumerate(ids):
        nearest = [ids[near] for near in np.argsort(-vectors[:place] @ vectors[place])]
        others = [other for other in nearest[: _HARD + _EASY] if other not in related(id)]
        for other in others:
            easy = nearest.index(other) >= _HARD and vectors[ids.index(other)] @ vectors[place] < 0.45
            found = pair(other, id, {"relation": "compatible"}, 0.08)
            yield from (replace(example, easy=bool(easy)) for example in found)


def _cluster(cluster: dict, field: str, chance: random.Random) -> Iterator[Example]:
    later = [note for note in cluster["later"] if note["relation"] != "unclear"]
    wordings = [note["text"] for note in later if note["relation"] == "same"]
    for note in later:
        example = labelled(cluster["old"], note["text"], note)
        yield from _both_ways(example, chance)
        for wording in wordings:
            if wording != note["text"] and chance.random() < 0.6:
                yield labelled(wording, note["text"], note)
        texts = example.earlier, example.later
        if field in ("personal", "progress") and all(
            is_personal(text) and ": " not in text for text in texts
        ):
            # The same words from two people are about two lives.
            said = attributed(*zip(texts, chance.sample(_SPEAKERS, 2), strict=True))
            yield Example(*said, ("compatible",))


def _both_ways(example: Example, chance: random.Random) -> Iterator[Example]:
    yield example
    share = {"conflict": 0.25 if example.change else 0.7, "compatible": 0.1}.get(example.relations[0], 1)
    if chance.random() < share:
        yield swapped(example)
