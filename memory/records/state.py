"""The records of a namespace, as one transaction sees them."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Connection, Result, Select, Text, bindparam, select

from accord.memory.database import chunks
from accord.memory.errors import NotFound
from accord.memory.events import Event
from accord.memory.inputs import MAX_NAME_LENGTH
from accord.memory.log import Log
from accord.memory.records.events import escalation_of, record_of
from accord.memory.records.merging import Change
from accord.memory.records.requests import History, Listing, digest
from accord.memory.records.tables import (
    escalations,
    record_events,
    record_fields,
    record_floors,
    record_rules,
    records,
)
from accord.memory.records.values import Escalation, Record, Rule

_NAMESPACE, _NAME = (bindparam(name, type_=Text) for name in ("namespace", "name"))
_VERSION = bindparam("version", type_=BigInteger)
_RECORDS = select(records.c.position).where(records.c.namespace == _NAMESPACE)
_CURRENT = _RECORDS.where(records.c.name == _NAME)
_EVENTS = select(record_events.c.position).where(
    record_events.c.namespace == _NAMESPACE, record_events.c.name == _NAME
)
_AT_VERSION = _EVENTS.where(record_events.c.version == _VERSION)
_CHANGES = select(record_fields.c.field, *(record_fields.c[name] for name in Change._fields)).where(
    record_fields.c.namespace == _NAMESPACE, record_fields.c.name == _NAME
)
_CHANGES_SINCE = _CHANGES.where(record_fields.c.version > _VERSION)
_CHANGES_TO = _CHANGES.where(record_fields.c.digest.in_(bindparam("digests", expanding=True)))
_RULES = select(record_rules.c.rule).where(record_rules.c.namespace == _NAMESPACE)
_RULES = _RULES.order_by(record_rules.c.position)
_FLOOR = select(record_floors.c.version).where(record_floors.c.namespace == _NAMESPACE)
_OPEN = select(escalations.c.position).where(escalations.c.namespace == _NAMESPACE)
_LAST_ENDING = chr(0x10FFFF) * MAX_NAME_LENGTH


@dataclass(frozen=True)
class State:
    log: Log
    connection: Connection
    now: datetime
    """By the database's clock."""

    def event(self, name: str, version: int | None = None) -> Event | None:
        """The event that wrote a version, by default the current one."""
        found = self._events(_CURRENT if version is None else _AT_VERSION, name=name, version=version)
        return found[0] if found else None

    def history(self, asked: History) -> list[Record]:
        version = record_events.c.version
        query = _EVENTS.where(version > asked.after).order_by(version).limit(asked.limit)
        return self._records(self._events(query, name=asked.name))

    def listing(self, asked: Listing) -> list[Record]:
        name = records.c.name
        # One lower bound, because SQLite would use only one of two.
        start = name > asked.after if asked.after and asked.after >= asked.prefix else name >= asked.prefix
        query = _RECORDS.where(start, name <= asked.prefix + _LAST_ENDING, ~records.c.deleted)
        return self._records(self._events(query.order_by(name).limit(asked.limit)))

    def written_after(self, position: int, limit: int) -> list[Record]:
        query = _RECORDS.where(records.c.position > position).order_by(records.c.position).limit(limit)
        return self._records(self._events(query))

    def floor(self) -> int:
        """The version before a new record's first."""
        return self._run(_FLOOR).scalar() or 0

    def changes_since(self, name: str, version: int) -> dict[str, Change]:
        return self._changes(_CHANGES_SINCE, name=name, version=version)

    def changes_to(self, name: str, fields: Collection[str]) -> dict[str, Change]:
        found: dict[str, Change] = {}
        for chunk in chunks(fields):
            found |= self._changes(_CHANGES_TO, name=name, digests=[digest(field) for field in chunk])
        return found

    def rules(self) -> list[Rule]:
        """Those in force, the last declared last."""
        return [Rule(**json.loads(rule)) for rule in self._run(_RULES).scalars()]

    def escalations(self) -> dict[int, Escalation]:
        found = self._events(_OPEN.order_by(escalations.c.position))
        return {event.position: escalation_of(event) for event in found}

    def missing(self, what: str) -> NotFound:
        return NotFound(f"there is no {what} in namespace {self.log.namespace!r}; check it and the namespace")

    def _run(self, query: Select[*tuple[Any, ...]], **values: object) -> Result[*tuple[Any, ...]]:
        return self.connection.execute(query, {"namespace": self.log.namespace, **values})

    def _events(self, query: Select[Any], **values: object) -> list[Event]:
        positions = self._run(query, **values).scalars().all()
        found = self.log.at(self.connection, positions)
        return [found[position] for position in positions]

    def _records(self, events: Iterable[Event]) -> list[Record]:
        return [record_of(event, self.now) for event in events]

    def _changes(self, query: Select[*tuple[Any, ...]], **values: object) -> dict[str, Change]:
        return {field: Change(*change) for field, *change in self._run(query, **values)}
