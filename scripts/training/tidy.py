"""Examples of one short fact each: model-written pairs, relations, and public sets of hard paraphrases."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from accord.projections.text import entities
from scripts.benchmarks.datasets import LabelledPair, labelled_pairs, paws
from scripts.training.examples import Example, located, swapped
from scripts.training.relations import relation_pairs, setting_pairs
from scripts.training.written import Embed

FOLDER = Path(__file__).parent / "data" / "pairs"
_NEAREST = 2
_LEAST_SIMILAR, _HARD, _TOO_SIMILAR = 0.4, 0.65, 0.9
_DIFFERENT = ("conflict", "compatible")


def examples(data: Path, embed: Embed, chance: random.Random) -> Iterator[Example]:
    written = [pair for file in sorted(FOLDER.glob("*.jsonl")) for pair in labelled_pairs(file)]
    relations = list(relation_pairs(data, rounds=12))
    for example in map(_example, written):
        yield from (example, swapped(example))
    for example in map(_example, [*relations, *setting_pairs(data, rounds=6)]):
        yield replace(example, change=False, later_partly=False) if example.is_conflict else example
    for example in [*_paws(data), *_negations(data, chance)]:
        yield from (example, swapped(example))
    for pairs in (written, relations):
        yield from _near_misses(pairs, embed)


def _example(pair: LabelledPair) -> Example:
    relation = {"a": "repeats", "b": "extends"}[pair.fuller] if pair.label == "detail" else pair.label
    example = Example(pair.a, pair.b, (relation,), english=not pair.kind.startswith("lang"))
    if not example.is_conflict:
        return example
    spans = located([pair.outdated], pair.a) if pair.outdated else ()
    return replace(example, earlier_partly=bool(pair.outdated), earlier_spans=spans)


def _paws(data: Path) -> Iterator[Example]:
    """PAWS puts spaces round punctuation. Half lose them, so that the spacing tells the model nothing."""
    for number, pair in enumerate(paws(data, fitted=True)):
        a, b = (
            re.sub(r" (?=[,.;:)]|'s)|(?<=\() ", "", text) if number % 2 else text for text in (pair.a, pair.b)
        )
        yield Example(a, b, ("same",) if pair.label == "same" else _DIFFERENT)


def _negations(data: Path, chance: random.Random) -> Iterator[Example]:
    """SemAntoNeg's last option is the paraphrase, and the two before it mean the opposite."""
    lines = (data / "semantoneg" / "SemAntoNeg_v1.0.json").read_text().splitlines()
    for row in map(json.loads, chance.sample(lines, 240)):
        option = chance.choice([0, 1, 2, 2])
        yield Example(row["input"], row["sentences"][option], ("same",) if option == 2 else _DIFFERENT)


def _near_misses(pairs: list[LabelledPair], embed: Embed) -> Iterator[Example]:
    """Notes of different rows that a store would hold side by side. Nearly all such pairs are compatible."""
    rows = {text: pair for pair in pairs for text in (pair.b, pair.a)}
    texts = list(rows)
    vectors = embed(texts)
    sources = defaultdict(set)
    for pair in pairs:
        sources[pair.a].add(pair.a)
        sources[pair.b].add(pair.a)
    for place, text in enumerate(texts):
        cosines = vectors[:place] @ vectors[place]
        for near in np.argsort(-cosines)[:_NEAREST]:
            other = texts[near]
            apart = sources[text].isdisjoint(sources[other]) and not _echo(
                rows[text], rows[other], text, other
            )
            if apart and _LEAST_SIMILAR < cosines[near] < _TOO_SIMILAR:
                yield Example(other, text, ("compatible",), easy=bool(cosines[near] < _HARD))


def _echo(row: LabelledPair, other_row: LabelledPair, text: str, other: str) -> bool:
    """Whether two rows may have one subject by chance, and so truly agree or conflict."""
    if row.domain.startswith("relation"):
        return not {*entities(text)}.isdisjoint(entities(other))
    return all("user" in note.lower() for note in (text, other))
