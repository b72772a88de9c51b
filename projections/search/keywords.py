"""BM25 over the observations' terms. Notes are short, so a term counts once in each."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from accord.memory.observations import Observation
from accord.projections.search.columns import Column, Floats, Rows, largest
from accord.projections.search.postings import Postings
from accord.projections.search.terms import forget_words, terms

_LENGTH_PENALTY = 0.2
_RAREST, _LATEST = 16, 256  # The terms, and the rows for each, that a search for similar notes reads.


def terms_of(observation: Observation) -> set[str]:
    text, claim = observation.text, observation.claim
    return set(terms(f"{text} {claim.subject} {claim.attribute} {claim.value}" if claim else text))


class Keywords:
    def __init__(self) -> None:
        self.postings = Postings()
        self.lengths = Column(np.float32)
        self._count = 0

    @property
    def mean_length(self) -> float:
        return max(self.postings.entries, 1) / max(self._count, 1)

    def extend(self, observations: Sequence[Observation]) -> None:
        lengths = []
        for row, observation in enumerate(observations, len(self.lengths)):
            found = terms_of(observation)
            self.postings.add(row, found)
            lengths.append(len(found))
        self.lengths.extend(lengths)
        self._count += len(observations)

    def remove(self, row: int, observation: Observation) -> None:
        self.postings.remove(row, terms_of(observation))
        self._count -= 1
        forget_words()

    def rarity(self, term: str) -> float:
        holders = self.postings.count(term)
        return math.log(1 + (self._count - holders + 0.5) / (holders + 0.5))

    def matched(self, weights: Mapping[str, float]) -> Floats:
        """For every row, the sum of the weights of the terms that it has."""
        total = np.zeros(len(self.lengths), np.float32)
        for term, weight in weights.items():
            np.add.at(total, self.postings.rows(term), np.float32(weight))
        return total

    def brevity(self, rows: Rows) -> Floats:
        """BM25's factor for length: a match says less in a long note."""
        factor: Floats = 1 / (1 + _LENGTH_PENALTY * (self.lengths.values[rows] / self.mean_length - 1))
        return factor

    def sharing(self, row: int, observation: Observation, count: int, before: int) -> Rows:
        """Rows under `before` that share the most of the note's rarer terms, best first."""
        shared = [term for term in terms_of(observation) if self.postings.count(term) > 1]
        rarest = sorted(shared, key=lambda term: (self.postings.count(term), term))[:_RAREST]
        if not rarest:
            return np.empty(0, np.intp)
        rows = np.unique(np.concatenate([self.postings.rows(t, before=before, last=_LATEST) for t in rarest]))
        rows = rows[rows != row]
        scores = self.brevity(rows) * sum(self.rarity(t) * self.postings.has(t, rows) for t in rarest)
        best = largest(scores, count, 0)
        return rows[best[np.lexsort((best, scores[best]))[::-1]]]
