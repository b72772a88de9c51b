"""Observations as columns. A million Python objects would take several times the room."""

import json
import pickle
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from accord.memory.observations import Observation
from accord.memory.times import from_micros, to_micros
from accord.projections.search.columns import Column, Mask, Postings, Rows
from accord.projections.search.filters import Condition, Filters, lookup

NONE = -1
"""In a column of rows or codes: there is none."""

RECORD_PREFIX = "r"
"""The first letter of the id of a note that stands for a record."""

_PACKED = ("id", "text", "expires_at", "claim", "tags", "metadata", "confidence", "derived_from")
_packed_fields = attrgetter(*_PACKED)


class Codes:
    """A column of strings that repeat, held as numbers."""

    def __init__(self) -> None:
        self.column = Column(np.int32)
        self.names: list[str] = []
        self.codes: dict[str, int] = {}

    def extend(self, names: Sequence[str | None]) -> None:
        for name in dict.fromkeys(names):
            if name is not None and name not in self.codes:
                self.codes[name] = len(self.names)
                self.names.append(name)
        self.column.extend([NONE if name is None else self.codes[name] for name in names])

    def name(self, row: int) -> str | None:
        code = self.column.values.item(row)
        return None if code == NONE else self.names[code]

    def equal(self, name: str) -> Mask:
        return np.equal(self.column.values, self.codes.get(name, NONE - 1))


class Agents(Codes):
    def __init__(self) -> None:
        super().__init__()
        self.spellings: dict[str, set[int]] = {}
        """The agents that a query may mean by a phrase: "Deploy bot" is deploy-bot."""

    def extend(self, names: Sequence[str | None]) -> None:
        known = len(self.names)
        super().extend(names)
        for code, name in enumerate(self.names[known:], known):
            for spelling in (name, name.replace("-", " ").replace("_", " ")):
                self.spellings.setdefault(spelling.casefold(), set()).add(code)


class Table:
    """Rows are numbered from 0 in order of position. A removed row keeps its number."""

    def __init__(self) -> None:
        self.positions, self.observed, self.recorded = Column(np.int64), Column(np.int64), Column(np.int64)
        self.alive, self.is_record = Column(np.bool_), Column(np.bool_)
        self.agents, self.sessions = Agents(), Codes()
        self.previous, self.next = Column(np.int32), Column(np.int32)
        """The rows on either side in the same session."""
        self.count = 0
        self.latest = 0
        """The greatest of `observed`."""
        self._last_in_session: dict[str, int] = {}
        self._tags = Postings()
        self._fields: dict[str, Codes] = {}
        self._packed, self._ends = bytearray(), Column(np.int64)

    @property
    def nbytes(self) -> int:
        columns = 56 + 4 * len(self._fields)
        names = sum(len(codes.names) for codes in (self.agents, self.sessions, *self._fields.values()))
        return len(self._packed) + columns * len(self.alive) + 200 * names + self._tags.nbytes

    def extend(self, observations: Sequence[Observation]) -> None:
        first, ends = len(self.alive), []
        self.positions.extend([observation.position for observation in observations])
        self.observed.extend([to_micros(observation.observed_at) for observation in observations])
        self.recorded.extend([to_micros(observation.recorded_at) for observation in observations])
        self.agents.extend([observation.agent for observation in observations])
        self.sessions.extend([observation.session for observation in observations])
        self.is_record.extend([observation.id.startswith(RECORD_PREFIX) for observation in observations])
        self.alive.extend(np.ones(len(observations)))
        self.previous.extend(np.full(len(observations), NONE))
        self.next.extend(np.full(len(observations), NONE))
        for row, observation in enumerate(observations, first):
            self._packed += pickle.dumps(_packed_fields(observation))
            ends.append(len(self._packed))
            self._tags.add(row, set(observation.tags))
            if observation.session is not None:
                self._link(self._last_in_session.get(observation.session, NONE), row)
                self._last_in_session[observation.session] = row
        self._ends.extend(ends)
        self.latest = int(self.observed.values[first:].max(initial=self.latest))
        self.count += len(observations)

    def remove(self, row: int) -> None:
        observation = self[row]
        self._tags.remove(row, set(observation.tags))
        self._link(self.previous.values.item(row), self.next.values.item(row))
        if observation.session is not None and self._last_in_session[observation.session] == row:
            self._last_in_session[observation.session] = self.previous.values.item(row)
        span = self._span(row)
        self._packed[span] = bytes(span.stop - span.start)
        self.alive.values[row] = False
        self.count -= 1

    def drop_fields(self) -> None:
        self._fields.clear()

    def observations(self, rows: Rows | slice = slice(None)) -> Mask:
        """Which rows hold an observation, and not a record or nothing."""
        return np.greater(self.alive.values[rows], self.is_record.values[rows])

    def row(self, position: int) -> int | None:
        row, positions = self.rows_before(position), self.positions.values
        found = row < len(positions) and positions.item(row) == position and self.alive.values.item(row)
        return row if found else None

    def rows_before(self, position: int) -> int:
        return int(self.positions.values.searchsorted(position))

    def __getitem__(self, row: int) -> Observation:
        return Observation(
            position=self.positions.values.item(row),
            agent=self.agents.name(row) or "",
            session=self.sessions.name(row),
            observed_at=from_micros(self.observed.values.item(row)),
            recorded_at=from_micros(self.recorded.values.item(row)),
            **self._unpack(row),
        )

    def text(self, row: int) -> str:
        return str(self._unpack(row)["text"])

    def mask(self, filters: Filters) -> Mask:
        """The rows for which `filters.matches` holds."""
        mask: Mask = self.alive.values.copy()
        for codes, name in ((self.agents, filters.agent), (self.sessions, filters.session)):
            if name is not None:
                mask &= codes.equal(name)
        for tag in filters.tags or ():
            tagged = np.zeros_like(mask)
            tagged[self._tags.rows(tag)] = True
            mask &= tagged
        for column, within, bound in (
            (self.observed, np.greater_equal, filters.since),
            (self.observed, np.less_equal, filters.until),
            (self.observed, np.less_equal, filters.as_of),
            (self.recorded, np.less_equal, filters.known_at),
        ):
            if bound is not None:
                mask &= within(column.values, to_micros(bound))
        for condition in filters.conditions:
            mask &= self._meeting(condition)
        return mask

    def _meeting(self, condition: Condition) -> Mask:
        """A field gets its column when first filtered on. Each distinct value is tested once."""
        field = self._fields.setdefault(condition.key, Codes())
        unread = range(len(field.column), len(self.alive))
        metadata = (self._unpack(row)["metadata"] if self.alive.values[row] else None for row in unread)
        field.extend([json.dumps(lookup(fields, condition.key)) for fields in metadata])
        values = json.loads(f"[{','.join(field.names)}]")
        meeting: Mask = np.array([condition.holds(value) for value in values], np.bool_)[field.column.values]
        return meeting

    def _link(self, earlier: int, later: int) -> None:
        if earlier != NONE:
            self.next.values[earlier] = later
        if later != NONE:
            self.previous.values[later] = earlier

    def _span(self, row: int) -> slice:
        return slice(self._ends.values.item(row - 1) if row else 0, self._ends.values.item(row))

    def _unpack(self, row: int) -> dict[str, Any]:
        return dict(zip(_PACKED, pickle.loads(self._packed[self._span(row)]), strict=True))
