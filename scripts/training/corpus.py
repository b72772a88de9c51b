"""Every pair that the heads are fitted on."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from accord.consolidator.judge.notes import read
from accord.projections.text import entities
from scripts.benchmarks.datasets import LabelledPair, labelled_pairs, paws
from scripts.training.relations import relation_pairs, setting_pairs

FOLDER = Path(__file__).parent / "data"
_SENTENCE = re.compile(r"[A-Z][^:=.]{5,80}\.")
_LENGTHENED = 700
_NEAREST = 3
_LEAST_SIMILAR, _TOO_SIMILAR = 0.4, 0.9


def corpus(data: Path) -> list[LabelledPair]:
    """`heldout.jsonl` is no part of it."""
    written = [pair for file in sorted(FOLDER.glob("fit-*.jsonl")) for pair in labelled_pairs(file)]
    relations = list(relation_pairs(data, rounds=7))
    swaps = [_paws(pair, number) for number, pair in enumerate(paws(data, fitted=True))]
    made = [*relations, *setting_pairs(data, rounds=6), *_lengthened(written)]
    return [*written, *made, *swaps, *_negations(data), *near_misses(written), *near_misses(relations)]


def _lengthened(pairs: list[LabelledPair]) -> Iterator[LabelledPair]:
    """A second fact in a note turns a duplicate into added detail, and leaves a conflict a conflict."""
    chance = random.Random(0)
    sentences = [pair for pair in pairs if all(_SENTENCE.fullmatch(text) for text in (pair.a, pair.b))]
    for pair in chance.sample(sentences, _LENGTHENED):
        extra = chance.choice([other.a for other in sentences if other.domain == pair.domain])
        joined = f"{pair.a[:-1]}{chance.choice([', and', ';'])} {re.sub('^The ', 'the ', extra)}"
        longer = chance.choice([f"{pair.a} {extra}", f"{extra} {pair.a}", joined])
        if extra == pair.a or pair.fuller == "b":
            continue
        if pair.label == "same":
            yield replace(pair, a=longer, label="detail", fuller="a", kind="lengthened")
        else:
            yield replace(pair, a=longer, kind="lengthened")


def _paws(pair: LabelledPair, number: int) -> LabelledPair:
    """PAWS puts spaces round punctuation. Half lose them, so that the spacing tells the heads nothing."""
    a, b = (
        re.sub(r" (?=[,.;:)]|'s)|(?<=\() ", "", text) if number % 2 else text for text in (pair.a, pair.b)
    )
    label = "same" if pair.label == "same" else "different"
    return replace(pair, a=a, b=b, label=label, kind="word_order", domain=f"paws {number}")


def _negations(data: Path) -> Iterator[LabelledPair]:
    """SemAntoNeg's last option is the paraphrase, and the two before it mean the opposite."""
    chance = random.Random(0)
    lines = (data / "semantoneg" / "SemAntoNeg_v1.0.json").read_text().splitlines()
    for row in map(json.loads, chance.sample(lines, 240)):
        option = chance.choice([0, 1, 2, 2])
        label = "same" if option == 2 else "different"
        yield LabelledPair(
            row["input"], row["sentences"][option], label, "negation", f"semantoneg {row['idx']}"
        )


def _echo(row: LabelledPair, other_row: LabelledPair, text: str, other: str) -> bool:
    """Whether two rows may have one subject by chance, and so truly agree or conflict."""
    if row.domain == other_row.domain and row.domain.startswith("relation"):
        return not {*entities(text)}.isdisjoint(entities(other))
    return all("user" in note.lower() for note in (text, other))


def near_misses(pairs: list[LabelledPair]) -> Iterator[LabelledPair]:
    """Notes of different rows that a store would hold side by side. Nearly all such pairs are compatible."""
    rows = {text: number for number, pair in enumerate(pairs) for text in (pair.b, pair.a)}
    texts = list(rows)
    vectors = np.stack([read(text).meaning.whole for text in texts])
    sources = defaultdict(set)
    for pair in pairs:
        sources[pair.a].add(pair.a)
        sources[pair.b].add(pair.a)
    for place, text in enumerate(texts):
        cosines = vectors[:place] @ vectors[place]
        for near in np.argsort(-cosines)[:_NEAREST]:
            other = texts[near]
            apart = sources[text].isdisjoint(sources[other])
            if (
                apart
                and not _echo(pairs[rows[text]], pairs[rows[other]], text, other)
                and _LEAST_SIMILAR < cosines[near] < _TOO_SIMILAR
            ):
                yield LabelledPair(other, text, "compatible", "near_miss", pairs[rows[text]].domain)
