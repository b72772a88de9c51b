"""A pair of notes as numbers for the heads. Change these, and the heads must be fitted again."""

import numpy as np

from accord.consolidator.judge import layout
from accord.consolidator.judge.contrast import Side
from accord.projections.models.network import Floats, product
from accord.projections.text.english import MODALS, NEGATIONS, PAST, PREPOSITIONS, PRONOUNS
from accord.projections.text.voice import is_personal, is_question

_KINDS = ("number", "year", "date", "time", "version", "identifier")
_CHANGE = frozenset({"now", "longer", "anymore", "instead", "again", "still", "current", "new"})
_ADDITION = frozenset({"also", "too", "another", "and"})
_BOUNDS = frozenset({"least", "most", "than", "about", "around", "over", "under", "approxim", "rough"})
_CLASSES = (NEGATIONS, MODALS, PAST, PREPOSITIONS, PRONOUNS, _CHANGE, _ADDITION, _BOUNDS)


def measures(one: Side, other: Side) -> Floats:
    """How much the notes differ, in what kind of word or value, and where."""
    return np.array(
        [*_side(one), *_side(other), *_overlap(one, other), *layout.order(one, other)], np.float32
    )


def meanings(one: Side, other: Side) -> Floats:
    """What the differences are about: the mean vector of the shared words, and of each note's own."""
    rows = []
    for side in (one, other):
        words = side.note.meaning.words.astype(np.float32)
        shared = [i for i in range(len(words)) if i not in side.own_words and i not in side.names]
        own = [i for i in side.own_words if i not in side.names]
        rows.append([words[places].sum(axis=0) / max(len(places), 1) for places in (shared, own)])
    (shared_one, own_one), (shared_other, own_other) = rows
    apart = np.abs(one.note.meaning.whole - other.note.meaning.whole)
    return np.concatenate([(shared_one + shared_other) / 2, own_one, own_other, apart], dtype=np.float32)


def _side(side: Side) -> list[float]:
    note, words = side.note, side.note.words
    own = [words[place] for place in side.own_words]
    starts = [words[place].start for place in side.own_content] + [v.start for v in side.own_values]
    ends = [words[place].end for place in side.own_content] + [v.end for v in side.own_values]
    length = len(note.text)
    counts = [
        len(words) / 4,
        len(side.own_content),
        len(side.own_words) - len(side.own_content),
        len(side.own_names),
        len(side.names),
        len(side.sharper_values),
        len(note.values),
        *(sum(value.kind == kind for value in side.own_values) for kind in _KINDS),
        *(sum(word.text in kind or word.stem in kind for word in own) for kind in _CLASSES),
        sum(word.text in NEGATIONS for word in words),
        sum(word.text in PAST or word.text.endswith("ed") for word in words),
        sum("-" in note.text[max(word.start - 1, 0) : word.end + 1] for word in own),
        sum(map(note.text.count, (", ", "; ", ". ", " and "))),
    ]
    return [
        *np.log1p(counts),
        min(starts, default=length) / length,
        max(ends, default=0) / length,
        bool(side.names) and side.names[0] in side.own_names,
        bool(side.names) and side.names[-1] in side.own_names,
        bool(note.values) and note.values[0] in side.own_values,
        bool(side.own_content) and side.own_content[0] < 2,
        ": " in note.text,
        is_question(note.text),
        is_personal(note.text),
        *_distance(side),
        *layout.places(side),
    ]


def _distance(side: Side) -> list[float]:
    """How far the note's own names, and its other own words, are from anything in the other note."""
    meaning, theirs = side.note.meaning, side.other.meaning
    cosines = product(meaning.words.astype(np.float32), theirs.words.astype(np.float32).T)
    gaps = 1 - cosines.max(axis=1, initial=0)
    content = [i for i, word in enumerate(side.note.words) if word.content]
    common = [place for place in side.own_content if place not in side.own_names]
    weight = meaning.rarity[content].sum() + 1e-6
    found = [
        gaps[content] @ meaning.rarity[content] / weight,
        meaning.rarity[side.own_content].sum() / weight,
    ]
    for places in (side.own_names, common):
        unlike = [1 - side.likeness(place) for place in places]
        found += [gaps[places].max(initial=0), gaps[places].sum() / max(len(places), 1)]
        found += [np.log1p(gaps[places].sum()), max(unlike, default=0), meaning.rarity[places].max(initial=0)]
    return found


def _overlap(one: Side, other: Side) -> list[float]:
    first, second = one.note, other.note
    shared = [i for i, word in enumerate(first.words) if word.content and i not in one.own_words]
    shared_values = [value for value in first.values if value not in one.own_values]
    counts = [
        len(shared),
        len(one.names) - len(one.own_names),
        sum(first.meaning.rarity[shared] == 1),
        sum(value.kind == "identifier" for value in shared_values),
        sum(value.kind in ("year", "date", "time") for value in shared_values),
        sum(value.kind in ("number", "version") for value in shared_values),
        min(len(one.own_names), len(other.own_names)),
        min(len(one.own_content), len(other.own_content)),
        len({value.kind for value in one.own_values} & {value.kind for value in other.own_values}),
        len(_dimensions(one) & _dimensions(other)),
    ]
    negations = sum(word.text in NEGATIONS for word in first.words + second.words)
    return [
        *np.log1p(counts),
        float(first.meaning.whole @ second.meaning.whole),
        layout.jaccard(first.stems, second.stems),
        np.log(len(first.text) / len(second.text)),
        negations % 2,
        first.english and second.english,
    ]


def _dimensions(side: Side) -> set[str]:
    return {v.quantity.unit.base for v in side.own_values if v.quantity and v.quantity.unit}
