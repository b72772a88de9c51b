"""One namespace's observations, searchable by meaning and by word."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from accord.memory.observations import Claim, Observation
from accord.memory.times import now
from accord.projections.search.columns import Floats, Rows
from accord.projections.search.filters import Filters
from accord.projections.search.graph import mentions
from accord.projections.search.keywords import Keywords
from accord.projections.search.question import read_question
from accord.projections.search.ranking import ranked
from accord.projections.search.scoring import Scorer
from accord.projections.search.signals import active_signals
from accord.projections.search.table import Table
from accord.projections.search.terms import forget_words
from accord.projections.search.vectors import Vectors
from accord.projections.search.wordings import Wordings

_EMPTY_BYTES = 16_000


class Index:
    """Not thread-safe: hold one lock around every call, and while reading `rank`'s iterator."""

    def __init__(self) -> None:
        self.table, self.keywords, self.vectors = Table(), Keywords(), Vectors()
        self._wordings = Wordings()
        self.record_names: dict[int, str] = {}
        """By position, for the notes that stand for records."""
        self._record_positions: dict[str, int] = {}

    def __len__(self) -> int:
        return self.table.count

    def __contains__(self, position: int) -> bool:
        return self.table.row(position) is not None

    def __getitem__(self, position: int) -> Observation:
        return self.table[self._row(position)]

    @property
    def nbytes(self) -> int:
        """About how much memory the index holds."""
        parts = (self.table, self.keywords.postings, self.vectors, self._wordings)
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
        positions = [*self.table.positions.values[-1:], *(seen.position for seen in observations)]
        if (np.diff(positions) <= 0).any():
            raise ValueError("Observations must be added once each, in order of position.")
        self.table.extend(observations)
        self.keywords.extend(observations)
        self.vectors.grow(len(observations))
        self._wordings.extend(observations)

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
        self.vectors = Vectors()
        self.vectors.grow(len(self.table.alive))

    def worded_like(
        self, text: str, claimed: bool, *, after: int = 0, through: float = math.inf
    ) -> Iterator[Observation]:
        """Newest first: the observations with this normalised text, and a few others."""
        return self._newest_first(self._wordings.with_text(text, claimed), after, through)

    def claiming_like(self, claim: Claim, any_value: bool, *, through: int) -> Iterator[Observation]:
        """Newest first: the observations with this claim or, with `any_value`, its topic; and a few more."""
        return self._newest_first(self._wordings.with_claim(self.table, claim, any_value), 0, through)

    def has_plain_text(self, through: int) -> bool:
        """Whether an observation up to a position has no claim."""
        rows = slice(self.table.rows_before(through + 1))
        return bool(np.greater(self.table.observations(rows), self._wordings.claimed.values[rows]).any())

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

    def lacks_vector(self, position: int) -> bool:
        return (row := self.table.row(position)) is not None and not self.vectors.sizes.values[row]

    def similarity(self, a: int, b: int) -> float:
        """The cosine of two whole texts; 0 if either has no vector yet."""
        first, second = self._whole(self._row(a)), self._whole(self._row(b))
        return 0.0 if first is None or second is None else float(first @ second)

    def nearest(self, position: int, k: int, before: int) -> list[tuple[int, float]]:
        """The `k` other observations under `before` with the highest cosine, best first."""
        row = self._row(position)
        if (vector := self._whole(row)) is None or k < 1:
            return []
        allowed = self.table.observations()
        allowed[self.table.rows_before(before) :] = allowed[row] = False
        rows, cosines = self.vectors.nearest(vector, k, allowed)
        return list(zip(self._positions(rows), cosines.tolist(), strict=True))

    def sharing_words(self, position: int, k: int, before: int) -> list[int]:
        """The `k` other observations under `before` that share most rare words, names and identifiers."""
        row = self._row(position)
        return self._positions(self.keywords.sharing(self.table, row, k, self.table.rows_before(before)))

    def rank(
        self,
        query: str,
        vector: Floats,
        filters: Filters,
        *,
        unrelated: float = 0,
        ended: Callable[[list[int]], Collection[int]] = lambda positions: (),
    ) -> Iterator[tuple[int, float]]:
        """Positions and scores of the relevant observations, best first, worked out as they are read.

        `unrelated` is the model's cosine for texts with nothing in common. `ended` says which of some
        observations are no longer believed, so that no link is followed through them.
        """
        table = self.table
        moment = filters.as_of or filters.known_at or now()
        question = read_question(query, vector, unrelated, moment, table, self.keywords)
        scorer = Scorer(table, self.keywords, self.vectors, question, table.mask(filters), active_signals())

        def ended_rows(rows: list[int]) -> set[int]:
            return set(map(self._row, ended(self._positions(np.array(rows, np.intp)))))

        return ((table.positions.values.item(row), score) for row, score in ranked(scorer, ended_rows))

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

    def _row(self, position: int) -> int:
        if (row := self.table.row(position)) is None:
            raise KeyError(position)
        return row

    def _positions(self, rows: Rows) -> list[int]:
        return list(self.table.positions.values[rows].tolist())
