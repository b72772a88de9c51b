"""Ordering observations for a query."""

from collections.abc import Iterator

import numpy as np

from accord.projections.search.columns import Floats, largest
from accord.projections.search.filters import Filters
from accord.projections.search.keywords import Keywords
from accord.projections.search.table import Table
from accord.projections.search.terms import terms
from accord.projections.search.vectors import Vectors


class Ranking:
    def __init__(
        self, table: Table, keywords: Keywords, vectors: Vectors, query: str, vector: Floats, filters: Filters
    ) -> None:
        self._keywords, self._vectors, self._vector = keywords, vectors, vector
        self._allowed = table.mask(filters)
        weights = {term: keywords.rarity(term) for term in terms(query)}
        self._matched = keywords.matched(weights) * self._allowed / (sum(weights.values()) or 1)

    def __iter__(self) -> Iterator[tuple[int, float]]:
        count = 100
        while True:
            near, _ = self._vectors.nearest(self._vector, count, self._allowed)
            rows = np.union1d(near, largest(self._matched, count, 0))
            cosines = np.nan_to_num(self._vectors.cosines(self._vector, rows))
            scores = cosines + self._matched[rows] * self._keywords.brevity(rows) / 2
            relevant = np.flatnonzero((cosines > 0.2) | (self._matched[rows] > 0))
            if not len(relevant):
                return
            for at in relevant[np.lexsort((rows[relevant], scores[relevant]))[::-1]]:
                yield int(rows[at]), float(scores[at])
            self._allowed[rows] = self._matched[rows] = 0
            count *= 4
