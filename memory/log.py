"""The append-only log of one namespace."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from time import time_ns
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, literal_column, select

from accord.memory.db.backend import Entry
from accord.memory.db.database import Database, chunks, driver_of
from accord.memory.db.schema import events, heads, payloads
from accord.memory.events import OBSERVED, SCHEMA_VERSIONS, Draft, Event, damaged
from accord.memory.times import from_micros, to_micros

PAGE = 2000
_AT_ONCE = 200  # Even the largest observations then fit in one statement.

_HEAD = select(heads.c.position).where(heads.c.namespace == bindparam("namespace"))
_BODY = (
    select(payloads.c.body)
    .where(payloads.c.namespace == events.c.namespace, payloads.c.position == events.c.position)
    .scalar_subquery()
)
has_payload = func.substr(_BODY, 1, 1) == "{"
_EVENTS = (
    select(*(column for column in events.c if column.name != "namespace"), _BODY)
    .where(events.c.namespace == bindparam("namespace"))
    .order_by(events.c.position)
)
_AT = _EVENTS.where(events.c.position.in_(bindparam("positions", expanding=True)))
_KEYED = _EVENTS.order_by(None).where(
    events.c.key.is_not(None), events.c.key.in_(bindparam("keys", expanding=True))
)


class Log:
    def __init__(self, database: Database, namespace: str) -> None:
        self.database = database
        self.namespace = namespace

    def lock(self, connection: Connection) -> int:
        """Keep the namespace's other writers out until this transaction ends. Returns the head."""
        return self._enter(connection, time_ns() // 1000, [])[0]

    @contextmanager
    def locked(self) -> Iterator[Connection]:
        """A write transaction that starts by taking the lock."""
        with self.database.write() as connection:
            self.lock(connection)
            yield connection

    def append(self, connection: Connection, drafts: Sequence[Draft]) -> list[Event]:
        return [event for chunk in chunks(drafts, _AT_ONCE) for event in self._append(connection, chunk)]

    def commit(self, drafts: Sequence[Draft]) -> list[Event]:
        """`append` in a transaction of its own."""
        if 0 < len(drafts) <= _AT_ONCE:
            with self.database.autocommit_append() as connection:
                return self._append(connection, drafts)
        with self.database.write() as connection:
            return self.append(connection, drafts)

    def copy(self, connection: Connection, copied: Sequence[Event]) -> None:
        """Append another log's events as they are. The caller holds the lock, and they follow on the head."""
        for chunk in chunks(copied, _AT_ONCE):
            entries = [_entry(event, event.schema_version, event.key, event.recorded_at) for event in chunk]
            self._enter(connection, to_micros(chunk[-1].recorded_at), entries)

    def erase(self, connection: Connection, positions: Collection[int]) -> None:
        blanked = payloads.update().values(body=literal_column(self.database.backend.blank))
        for chunk in chunks(positions):
            connection.execute(
                blanked.where(payloads.c.namespace == self.namespace, payloads.c.position.in_(chunk))
            )

    def head(self, connection: Connection) -> int:
        return connection.execute(_HEAD, {"namespace": self.namespace}).scalar() or 0

    def read_head(self) -> int:
        """`head`, outside any transaction."""
        with self.database.read_one() as connection:
            return self.head(connection)

    def page(self, connection: Connection, after: int, *only: ColumnElement[bool]) -> list[Event]:
        """The next events that meet the conditions. Fewer than PAGE means that there are no more."""
        query = _EVENTS.where(events.c.position > after, *only).limit(PAGE)
        return [_event(row) for row in connection.execute(query, {"namespace": self.namespace})]

    def pages(self, after: int, *only: ColumnElement[bool]) -> Iterator[list[Event]]:
        """Read to the end. No transaction stays open between pages."""
        while True:
            with self.database.read() as connection:
                page = self.page(connection, after, *only)
            if page:
                yield page
            if len(page) < PAGE:
                return
            after = page[-1].position

    def at(self, connection: Connection, positions: Collection[int]) -> dict[int, Event]:
        return {
            row.position: _event(row)
            for chunk in chunks(positions)
            for row in connection.execute(_AT, {"namespace": self.namespace, "positions": chunk})
        }

    def unerased(self, connection: Connection, positions: Collection[int]) -> set[int]:
        query = select(events.c.position).where(events.c.namespace == self.namespace, has_payload)
        return {
            position
            for chunk in chunks(positions)
            for position in connection.scalars(query.where(events.c.position.in_(chunk)))
        }

    def observed_after(self, connection: Connection, position: int) -> Counter[str]:
        """How many observations each agent has appended after a position."""
        later = events.c.namespace == self.namespace, events.c.position > position, events.c.type == OBSERVED
        query = select(events.c.agent, func.count()).where(*later).group_by(events.c.agent)
        return Counter(dict(connection.execute(query).all()))

    def keyed(self, connection: Connection, digests: Collection[str]) -> dict[str, Event]:
        """The events written under these keys. Take the lock first, or a racing retry is missed."""
        return {
            row.key: _event(row)
            for chunk in chunks(digests)
            for row in connection.execute(_KEYED, {"namespace": self.namespace, "keys": chunk})
        }

    def position_at(self, connection: Connection, instant: datetime) -> int:
        """The last position recorded by `instant`."""
        low, high = 0, self.head(connection)
        while low < high:
            middle = (low + high + 1) // 2
            if self.at(connection, [middle])[middle].recorded_at <= instant:
                low = middle
            else:
                high = middle - 1
        return low

    def _append(self, connection: Connection, drafts: Sequence[Draft]) -> list[Event]:
        entries = [_entry(draft, SCHEMA_VERSIONS[draft.type], key_digest(draft)) for draft in drafts]
        head, micros = self._enter(connection, time_ns() // 1000, entries)
        at = from_micros(micros)
        return [
            Event(position, *entry[:3], draft.observed_at or at, at, entry.key, draft.payload)
            for position, draft, entry in zip(count(head - len(drafts) + 1), drafts, entries)
        ]

    def _enter(self, connection: Connection, now: int, entries: Sequence[Entry]) -> tuple[int, int]:
        return self.database.backend.append(driver_of(connection), self.namespace, now, entries)


def _entry(of: Draft | Event, version: int, key: str | None, recorded_at: datetime | None = None) -> Entry:
    return Entry(
        of.type,
        version,
        of.agent,
        to_micros(of.observed_at) if of.observed_at else None,
        to_micros(recorded_at) if recorded_at else None,
        key,
        "" if of.payload is None else to_json(of.payload).decode(),
    )


def key_digest(draft: Draft) -> str | None:
    """Keys are each agent's own, and are kept as digests because they outlive erased payloads."""
    if draft.key is None:
        return None
    return hashlib.sha256(f"{draft.agent}\0{draft.key}".encode()).hexdigest()[:32]


def _event(row: Row[*tuple[Any, ...]]) -> Event:
    position, type, schema_version, agent, observed_at, recorded_at, key, body = row
    try:
        payload = from_json(body) if body and not body.isspace() else None
    except ValueError:
        raise damaged(position) from None
    return Event(position, type, schema_version, agent, observed_at, recorded_at, key, payload)
