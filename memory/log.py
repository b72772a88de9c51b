"""The append-only log of one namespace."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, func, literal_column, select

from accord.memory.database import Database, chunks
from accord.memory.events import SCHEMA_VERSIONS, Draft, Event, damaged
from accord.memory.schema import events, heads, payloads
from accord.memory.times import from_micros, now, to_micros

PAGE = 2000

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
        # The counter's row stays locked until commit, so positions are gapless and in commit order.
        # Its time never goes back, whatever the writers' clocks say.
        insert = database.backend.insert(heads)
        new = insert.excluded
        later = case((new.recorded_at > heads.c.recorded_at, new.recorded_at), else_=heads.c.recorded_at)
        changes = {"position": heads.c.position + new.position, "recorded_at": later}
        advance = insert.on_conflict_do_update(index_elements=heads.primary_key, set_=changes)
        self._advance = database.compiled(advance.returning(heads.c.position, heads.c.recorded_at))

    def lock(self, connection: Connection) -> int:
        """Keep the namespace's other writers out until this transaction ends. Returns the head."""
        return self._reserve(connection, 0)[0]

    def append(self, connection: Connection, drafts: Sequence[Draft]) -> list[Event]:
        if not drafts:
            return []
        head, recorded_at = self._reserve(connection, len(drafts))
        appended = [
            Event(
                position,
                draft.type,
                SCHEMA_VERSIONS[draft.type],
                draft.agent,
                draft.observed_at or recorded_at,
                recorded_at,
                key_digest(draft),
                draft.payload,
            )
            for position, draft in enumerate(drafts, head - len(drafts) + 1)
        ]
        self._insert(connection, appended)
        return appended

    def copy(self, connection: Connection, copied: Sequence[Event]) -> None:
        """Append another log's events as they are. The caller holds the lock, and they follow on the head."""
        if copied:
            self._insert(connection, copied)
            last = {"position": copied[-1].position, "recorded_at": copied[-1].recorded_at}
            connection.execute(heads.update().where(heads.c.namespace == self.namespace).values(last))

    def erase(self, connection: Connection, positions: Collection[int]) -> None:
        blanked = payloads.update().values(body=literal_column(self.database.backend.blank))
        for chunk in chunks(positions):
            connection.execute(
                blanked.where(payloads.c.namespace == self.namespace, payloads.c.position.in_(chunk))
            )

    def head(self, connection: Connection) -> int:
        return connection.execute(_HEAD, {"namespace": self.namespace}).scalar() or 0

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
            own
            for chunk in chunks(positions)
            for own in connection.scalars(query.where(events.c.position.in_(chunk)))
        }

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

    def _reserve(self, connection: Connection, count: int) -> tuple[int, datetime]:
        head, at = self._advance(
            connection, namespace=self.namespace, position=count, recorded_at=to_micros(now())
        )
        return head, from_micros(at)

    def _insert(self, connection: Connection, appended: Sequence[Event]) -> None:
        namespace = self.namespace
        envelopes = [
            (
                namespace,
                e.position,
                e.type,
                e.schema_version,
                e.agent,
                to_micros(e.observed_at),
                to_micros(e.recorded_at),
                e.key,
            )
            for e in appended
        ]
        bodies = [
            (namespace, e.position, "" if e.payload is None else to_json(e.payload).decode())
            for e in appended
        ]
        self.database.add_rows(connection, events, envelopes)
        self.database.add_rows(connection, payloads, bodies)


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
