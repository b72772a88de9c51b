"""One namespace's observations, searchable by meaning and by word."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from accord.memory.observations import Claim, Observation
from accord.memory.times import now
from accord.projections.search.columns import Floats, Rows
from accord.projections.search.exact import ExactMatchIndex
from accord.projections.search.filters import Filters
from accord.projections.search.graph import mentions
from accord.projections.search.keywords import Keywords
from accord.projections.search.query import parse_query
from accord.projections.search.ranking import Ranking
from accord.projections.search.scoring import Scorer
from accord.projections.search.table import Table
from accord.projections.search.terms import forget_words
from accord.projections.search.vectors import VectorIndex
from accord.settings import SIGNALS, Signal

_EMPTY_BYTES = 16_000


class Index:
    """Not thread-safe: hold one lock around every call, and while using a `Ranking`."""

    def __init__(self) -> None:
        self.table, self.keywords, self.vectors = Table(), Keywords(), VectorIndex()
        self._exact = ExactMatchIndex()
        self.record_names: dict[int, str] = {}
        """By position, for the notes that stand for records."""
        self._record_positions: dict[str, int] = {}

    def __len__(self) -> int:
        return self.table.count

    def __contains__(self, position: int) -> bool:
        return self.table.row(position) is not None

    def __getitem__(self, position: int) -> Observation:
        if (row := self.table.row(position)) is None:
            raise KeyError(position)
        return self.table[row]

    @property
    def nbytes(self) -> int:
        """About how much memory the index holds."""
        parts = (self.table, self.keywords.postings, self.vectors, self._exact)
        return _EMPTY_BYTES + sum(part.nbytes for part in parts)

    def held(self, positions: Iterable[int]) -> dict[int, Observation]:
        """The observations among these positions."""
        rows = (
            (position, self.table.row(position))
            for position in positions
            if position not in self.record_names
        )
        return {position: self.table[row] for position, row in rows if row is not None}

    def add(self, observations: Sequence[Observation]) -> None:
        positions = [
            *self.table.positions.values[-1:],
            *(observation.position for observation in observations),
        ]
        if (np.diff(positions) <= 0).any():
            raise ValueError("Observations must be added once each, in order of position.")
        self.table.extend(observations)
        self.keywords.extend(observations)
        self.vectors.grow(len(observations))
        self._exact.extend(observations)

    def move_records(self, places: Mapping[str, int | None]) -> None:
        """Say where the current version of some records is, if anywhere. Their earlier versions go."""
        self._drop([self._record_positions[name] for name in places if name in self._record_positions])
        for name, position in places.items():
            if position is not None:
                self.record_names[position], self._record_positions[name] = name, position

    def set_vectors(self, vectors: Mapping[int, Floats]) -> None:
        """Vectors of positions that the index does not hold, such as forgotten ones, are passed over."""
        rows = ((self.table.row(position), matrix) for position, matrix in vectors.items())
        self.vectors.set({row: matrix for row, matrix in rows if row is not None})

    def drop_vectors(self) -> None:
        self.vectors = VectorIndex()
        self.vectors.grow(len(self.table.alive))

    def worded_like(
        self, text: str, claimed: bool, *, after: int = 0, through: float = math.inf
    ) -> Iterator[Observation]:
        """Newest first: the observations with this normalised text, and a few others."""
        return self._newest_first(self._exact.with_text(text, claimed), after, through)

    def claiming_like(self, claim: Claim, any_value: bool, *, through: int) -> Iterator[Observation]:
        """Newest first: the observations with this claim or, with `any_value`, its topic; and a few more."""
        return self._newest_first(self._exact.with_claim(self.table, claim, any_value), 0, through)

    def remove(self, positions: Iterable[int]) -> None:
        """Erase notes, and the caches that may hold their words."""
        self._drop(positions)
        self.table.drop_fields()
        forget_words()

    def unembedded(self, limit: int) -> list[Observation]:
        """Observations with no vector yet, newest first."""
        if self.vectors.count == len(self):
            return []
        rows = np.flatnonzero(self.table.alive.values & (self.vectors.sizes.values == 0))
        return [self.table[row] for row in rows[::-1][:limit]]

    def nearest(self, position: int, k: int, before: int) -> list[tuple[int, float]]:
        """The `k` other observations under `before` with the highest cosine, best first."""
        row = self.table.row(position)
        if row is None or (vector := self._whole(row)) is None or k < 1:
            return []
        allowed = self.table.observations()
        allowed[self.table.rows_before(before) :] = allowed[row] = False
        rows, cosines = self.vectors.nearest(vector, k, allowed)
        return list(zip(self._positions(rows), cosines.tolist(), strict=True))

    def sharing_words(self, position: int, k: int, before: int) -> list[int]:
        """The `k` other observations under `before` that share most rare words, names and identifiers."""
        if (row := self.table.row(position)) is None:
            return []
        return self._positions(self.keywords.sharing(self.table, row, k, self.table.rows_before(before)))

    def rank(
        self,
        text: str,
        vector: Floats,
        filters: Filters,
        unrelated: float = 0,
        signals: Collection[Signal] = SIGNALS,
    ) -> Ranking:
        """The observations relevant to a query. `unrelated` is the model's cosine for unrelated texts."""
        table, moment = self.table, filters.as_of or filters.known_at or now()
        query = parse_query(text, vector, unrelated, moment, table, self.keywords)
        return Ranking(Scorer(table, self.keywords, self.vectors, query, table.mask(filters), signals))

    def mentioning(self, name: str) -> list[int]:
        """The observations that name an entity, oldest first."""
        return self._positions(mentions(self.table, self.keywords, name))

    def _newest_first(self, rows: Rows, after: int, through: float) -> Iterator[Observation]:
        positions = self.table.positions.values[rows]
        wanted = self.table.observations(rows) & (positions > after) & (positions <= through)
        return map(self.table.__getitem__, rows[wanted][::-1])

    def _drop(self, positions: Iterable[int]) -> None:
        for position in positions:
            if (row := self.table.row(position)) is not None:
                self.keywords.remove(row, self.table[row])
                self.vectors.remove(row)
                self.table.remove(row)
                if position in self.record_names:
                    del self._record_positions[self.record_names.pop(position)]

    def _whole(self, row: int) -> Floats | None:
        total: Floats = self.vectors.of(row).sum(axis=0)
        return total / length if (length := float(np.linalg.norm(total))) else None

    def _positions(self, rows: Rows) -> list[int]:
        return list(self.table.positions.values[rows].tolist())
