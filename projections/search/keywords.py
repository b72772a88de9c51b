"""Keyword search by inverse document frequency and length. A term counts once in each observation."""

import math
import zlib
from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np

from accord.memory.observations import Observation
from accord.projections.search.columns import Column, Floats, Mask, Postings, Rows, largest
from accord.projections.search.table import Table
from accord.projections.search.terms import terms
from accord.projections.text.english import TIME_WORDS

_LENGTH_PENALTY = 0.2
_LONGEST = 4  # The penalty stops at this many mean lengths, so that a word in a long report is found.
_UNSEEN_NOTES = 20  # In a store of three notes, a term that all of them have is not yet common.
_RAREST, _LATEST = 16, 256  # The terms, and the rows for each, that a search for similar notes reads.
_TIME_TERMS = frozenset(terms(" ".join(TIME_WORDS))) | {str(year) for year in range(1990, 2040)}


class Trait(IntEnum):
    ASKS = 1
    ENDS_ASKING = 2
    DATED = 4


def _traits(text: str, found: set[str]) -> int:
    traits = 0 if _TIME_TERMS.isdisjoint(found) else Trait.DATED
    if "?" in text or "？" in text:
        traits |= Trait.ASKS | Trait.ENDS_ASKING * text.rstrip().endswith(("?", "？"))
    return traits


def terms_of(observation: Observation) -> list[str]:
    text, claim = observation.text, observation.claim
    return terms(f"{text} {claim.subject} {claim.attribute} {claim.value}" if claim else text)


def _ending(ordered: list[str]) -> int:
    return zlib.crc32("".join(ordered[-1:]).encode()) & 0xFFFF


class Keywords:
    def __init__(self) -> None:
        self.postings = Postings()
        self.lengths = Column(np.float32)
        self._traits = Column(np.uint8)
        self._endings = Column(np.uint16)
        self._count = 0

    @property
    def mean_length(self) -> float:
        return max(self.postings.entries, 1) / max(self._count, 1)

    def extend(self, observations: Sequence[Observation]) -> None:
        lengths, traits, endings = [], [], []
        for row, observation in enumerate(observations, len(self.lengths)):
            ordered = terms_of(observation)
            found = set(ordered)
            endings.append(_ending(ordered))
            self.postings.add(row, found)
            lengths.append(len(found))
            traits.append(_traits(observation.text, found))
        self.lengths.extend(lengths)
        self._traits.extend(traits)
        self._endings.extend(endings)
        self._count += len(observations)

    def remove(self, row: int, observation: Observation) -> None:
        self.postings.remove(row, set(terms_of(observation)))
        self._count -= 1

    def rarity(self, term: str) -> float:
        """Inverse document frequency, scaled to be 1 for a term that one note has, or none."""
        notes = self._count + _UNSEEN_NOTES
        return math.log(notes / max(self.postings.count(term), 1)) / math.log(notes)

    def have(self, trait: Trait, rows: Rows) -> Mask:
        return (self._traits.values.take(rows) & trait.value).astype(np.bool_)

    def end_on(self, phrase: str, rows: Rows) -> Mask:
        """Which rows end as `phrase` does: there it is the value, and the note is about something else."""
        return np.equal(self._endings.values[rows], _ending(terms(phrase)))

    def matched(self, weights: Mapping[str, float]) -> Floats:
        """For every row, the sum of the weights of the terms that it has."""
        total = np.zeros(len(self.lengths), np.float32)
        for term, weight in weights.items():
            np.add.at(total, self.postings.rows(term), np.float32(weight))
        return total

    def brevity(self, rows: Rows) -> Floats:
        """A factor for length, since a match says less in a long text."""
        relative = np.minimum(self.lengths.values[rows] / self.mean_length, _LONGEST)
        return np.asarray(1 / (1 + _LENGTH_PENALTY * (relative - 1)), np.float32)

    def sharing(self, table: Table, row: int, count: int, before: int) -> Rows:
        """Rows under `before` that share the most of the note's rarer terms, best first."""
        shared = [term for term in set(terms_of(table[row])) if self.postings.count(term) > 1]
        rarest = sorted(shared, key=lambda term: (self.postings.count(term), term))[:_RAREST]
        if not rarest:
            return np.empty(0, np.intp)
        rows = np.unique(np.concatenate([self.postings.rows(t, before=before, last=_LATEST) for t in rarest]))
        rows = rows[(rows != row) & ~table.is_record.values[rows]]
        scores = self.brevity(rows) * sum(self.rarity(t) * self.postings.has(t, rows) for t in rarest)
        best = largest(scores, count, 0)
        return np.take(rows, best[np.lexsort((best, scores[best]))[::-1]])
