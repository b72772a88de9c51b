"""Features of word order: where a difference falls tells another subject from another value."""

import math
import re
from collections.abc import Set
from difflib import SequenceMatcher
from itertools import combinations, groupby, pairwise
from operator import attrgetter

from accord.consolidator.judge.contrast import Item, Side
from accord.projections.text.english import MODALS, words

_VERB = re.compile(rf"\b(?:is|are|was|were|has|have|had|{'|'.join(sorted(MODALS))})\b|: |=")
_BEFORE = [
    re.compile(rf"(?:{pattern})(?: the| an?)? ?$", re.IGNORECASE)
    for pattern in ("^", r"\b(?:is|are|was|were)", "[:=]", r"\b(?:of|for)", r"\b(?:in|on|at|to|by|from)")
]
_AFTER = [re.compile(pattern) for pattern in (r"\W*$", r"'s|:| (?:is|are|was|were|has|have)\b")]
_JOINTS = words("and or")


def places(side: Side) -> list[float]:
    """What surrounds the first and the last difference, and how many names differ wholly or in part."""
    text, runs = side.note.text, side.differences
    verb = _VERB.search(text)
    early = sum(run[0].start < verb.start() for run in runs) if verb else 0
    names = [[item.own for item in run] for named, run in groupby(side.items, attrgetter("named")) if named]
    counts = [
        len(runs),
        early,
        len(runs) - early if verb else 0,
        sum(map(all, names)),
        sum(any(name) and not all(name) for name in names),
        sum(not any(name) for name in names),
    ]
    ends = [_surroundings(text, runs[end] if runs else []) for end in (0, -1)]
    return [*map(math.log1p, counts), len(runs) == 1, *ends[0], *ends[1]]


def _surroundings(text: str, run: list[Item]) -> list[bool]:
    if not run:
        return [False] * (len(_BEFORE) + len(_AFTER) + 1)
    before = text[max(run[0].start - 10, 0) : run[0].start]
    return [
        run[0].start == len(before) and bool(_BEFORE[0].match(before)),
        *(bool(pattern.search(before)) for pattern in _BEFORE[1:]),
        *(bool(pattern.match(text, run[-1].end)) for pattern in _AFTER),
        all(item.named for item in run),
    ]


def order(one: Side, other: Side) -> list[float]:
    first, second = ([item.key for item in side.items] for side in (one, other))
    shorter = max(min(len(first), len(second)), 1)
    named = {item.key for side in (one, other) for item in side.items if item.named}
    content = {word.stem for word in one.note.words if word.content}
    typed = {value.text for value in one.note.values}
    edits = [edit for edit, *_ in SequenceMatcher(None, first, second, autojunk=False).get_opcodes()]
    return [
        _common_start(first, second) / shorter,
        _common_start(first[::-1], second[::-1]) / shorter,
        jaccard(set(pairwise(first)), set(pairwise(second))),
        *(_disorder(first, second, among) for among in (named, content, typed)),
        _moved(first, second, named),
        _moved(first, second, content),
        *(math.log1p(edits.count(edit)) for edit in ("replace", "insert", "delete")),
        len(edits) - edits.count("equal") == 1 and "replace" in edits,
        _relisted(first, second),
        min(len(one.differences), len(other.differences)) > 1,
    ]


def jaccard(one: Set[object], other: Set[object]) -> float:
    return len(one & other) / max(len(one | other), 1)


def _common_start(one: list[str], other: list[str]) -> int:
    unequal = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))


def _relisted(one: list[str], other: list[str]) -> bool:
    """Whether the notes differ only in the order of a short list: "tan and black", "black and tan"."""
    end = len(one) - _common_start(one[::-1], other[::-1])
    middle = one[_common_start(one, other) : end]
    return sorted(one) == sorted(other) and len(middle) < 6 and not _JOINTS.isdisjoint(middle)


def _disorder(one: list[str], other: list[str], among: set[str]) -> float:
    """The share of pairs of shared items that the notes put in opposite order."""
    found = [other.index(item) for item in dict.fromkeys(one) if item in among and item in other]
    turned = [a > b for a, b in combinations(found, 2)]
    return sum(turned) / max(len(turned), 1)


def _moved(one: list[str], other: list[str], among: set[str]) -> float:
    """How many shared items stand where another one stood, as in "from A to B" and "from B to A"."""
    among = among & set(one) & set(other)
    slots = [
        {(row[i - 1], row[i + 1]): row[i] for i in range(1, len(row) - 1) if row[i] in among}
        for row in (["", *one, ""], ["", *other, ""])
    ]
    return math.log1p(sum(slots[1].get(slot, item) != item for slot, item in slots[0].items()))
