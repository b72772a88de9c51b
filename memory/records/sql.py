"""Reads and writes records in the database."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Connection, Result, Select, Text, bindparam, func, literal_column, select

from accord.memory.db.database import chunks
from accord.memory.db.schema import Micros, checkpoints, events
from accord.memory.errors import InvalidInput, KeyReused, NotFound
from accord.memory.events import Draft, Event
from accord.memory.inputs import MAX_NAME_LENGTH
from accord.memory.leases import Leases
from accord.memory.log import Log, key_digest
from accord.memory.records import requests, tables
from accord.memory.records.events import (
    Closed,
    Declared,
    Escalated,
    Refused,
    Written,
    escalation_of,
    record_of,
)
from accord.memory.records.merging import Change, Merge, differences, merge
from accord.memory.records.requests import Write
from accord.memory.records.tables import escalations, record_events, record_fields, records
from accord.memory.records.values import Conflict, Escalation, Fields, Record, Rule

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
_RULES = select(tables.record_rules.c.rule).where(tables.record_rules.c.namespace == _NAMESPACE)
_RULES = _RULES.order_by(tables.record_rules.c.position)
_FLOOR = select(tables.record_floors.c.version).where(tables.record_floors.c.namespace == _NAMESPACE)
_OPEN = select(escalations.c.position).where(escalations.c.namespace == _NAMESPACE)
_LAST_ENDING = chr(0x10FFFF) * MAX_NAME_LENGTH


@dataclass(frozen=True)
class RecordState:
    log: Log
    connection: Connection
    now: datetime
    """By the database's clock."""

    def event(self, name: str, version: int | None = None) -> Event | None:
        """The event that wrote a version, by default the current one."""
        found = self._events(_CURRENT if version is None else _AT_VERSION, name=name, version=version)
        return found[0] if found else None

    def history(self, request: requests.History) -> list[Record]:
        version = record_events.c.version
        query = _EVENTS.where(version > request.after).order_by(version).limit(request.limit)
        return self._records(self._events(query, name=request.name))

    def listing(self, request: requests.RecordListing) -> list[Record]:
        name = records.c.name
        # One lower bound, because SQLite would use only one of two.
        start = (
            name > request.after
            if request.after and request.after >= request.prefix
            else name >= request.prefix
        )
        query = _RECORDS.where(start, name <= request.prefix + _LAST_ENDING, ~records.c.deleted)
        return self._records(self._events(query.order_by(name).limit(request.limit)))

    def floor(self) -> int:
        """The version before a new record's first."""
        return self._run(_FLOOR).scalar() or 0

    def changes_since(self, name: str, version: int) -> dict[str, Change]:
        return self._changes(_CHANGES_SINCE, name=name, version=version)

    def changes_to(self, name: str, fields: Collection[str]) -> dict[str, Change]:
        found: dict[str, Change] = {}
        for chunk in chunks(fields):
            found |= self._changes(
                _CHANGES_TO, name=name, digests=[requests.digest(field) for field in chunk]
            )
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


_LAST_EVENT = select(events.c.position).where(events.c.namespace == _NAMESPACE, tables.concerns_records)
_LAST_EVENT = _LAST_EVENT.order_by(events.c.position.desc()).limit(1)
_APPLIED = select(checkpoints.c.position).where(
    checkpoints.c.namespace == _NAMESPACE, checkpoints.c.name == tables.VIEW_NAME
)


class SqlRecordBackend:
    """Each append changes the tables too, so they are behind only during a rebuild.

    Other events are never read here: however many there are, a record costs the same.
    """

    def __init__(self, log: Log, catch_up: Callable[[], object]) -> None:
        """`catch_up` replays the log into the records' tables."""
        self.leases = Leases(log, scope=tables.LEASE_SCOPE)
        self._log = log
        self._catch_up = catch_up
        insert = log.database.backend.insert(checkpoints)
        moved = {name: insert.excluded[name] for name in ("position", "revision")}
        self._move = insert.on_conflict_do_update(index_elements=checkpoints.primary_key, set_=moved)
        applied, last = (func.coalesce(query.scalar_subquery(), 0) for query in (_APPLIED, _LAST_EVENT))
        self._level = select(applied >= last, literal_column(log.database.backend.clock, Micros))

    def get(self, request: requests.Lookup) -> Record:
        with self._reading() as state:
            event = state.event(request.name, request.version)
            record = record_of(event, state.now) if event else None
            if request.version and not record:
                raise state.missing(f"version {request.version} of record {request.name!r}")
            if not record or (record.deleted and not request.version):
                raise state.missing(f"record {request.name!r}")
            return record

    def history(self, request: requests.History) -> list[Record]:
        with self._reading() as state:
            versions = state.history(request)
            if not versions and not state.event(request.name):
                raise state.missing(f"record {request.name!r}")
            return versions

    def listing(self, request: requests.RecordListing) -> list[Record]:
        with self._reading() as state:
            return state.listing(request)

    def write(self, write: Write) -> Record:
        with self._writing() as state:
            # The key comes first, or a write would conflict with its own retry.
            if event := _earlier(state, write):
                return record_of(event, state.now)
            self.leases.check(state.connection, write.name, write.lease, write.agent)
            outcome = _decide(state, write)
            if not isinstance(outcome, Conflict):
                return record_of(self._append(state, outcome), state.now)
            self._append(state, _refusal(state, write, outcome))
        raise outcome

    def rules(self) -> list[Rule]:
        with self._reading() as state:
            return state.rules()

    def declare(self, declaration: requests.Declaration) -> None:
        rule = Rule(glob=declaration.glob, fields=sorted(set(declaration.fields)), kind=declaration.kind)
        with self._writing() as state:
            in_force = rule in state.rules()
            if declaration.drop and not in_force:
                raise state.missing(f"{rule.kind} rule on {rule.fields} for {rule.glob!r}")
            # Programs declare their rules at every start, and that must not grow the log.
            if declaration.drop or not in_force:
                declared = Declared(rule=rule, drop=declaration.drop)
                self._append(state, declared.by(declaration.agent))

    def escalate(self, write: Write) -> Escalation:
        with self._writing() as state:
            return escalation_of(self._append(state, _escalation(state, write)))

    def escalations(self) -> list[Escalation]:
        with self._reading() as state:
            return list(state.escalations().values())

    def close(self, closing: requests.Closing) -> Escalation:
        with self._writing() as state:
            for position, escalation in state.escalations().items():
                if escalation.id == closing.id:
                    closed = Closed(name=escalation.name, escalation=position)
                    self._append(state, closed.by(closing.agent))
                    return escalation
            raise state.missing(f"open escalation {closing.id!r}")

    @contextmanager
    def _reading(self) -> Iterator[RecordState]:
        while True:
            with self._log.database.read() as connection:
                if state := self._state(connection):
                    yield state
                    return
            self._catch_up()

    @contextmanager
    def _writing(self) -> Iterator[RecordState]:
        """The namespace's other writers wait until it ends."""
        while True:
            with self._log.locked() as connection:
                if state := self._state(connection):
                    yield state
                    return
            self._catch_up()

    def _append(self, state: RecordState, draft: Draft) -> Event:
        connection = state.connection
        (event,) = self._log.append(connection, [draft])
        # No compare-and-swap: the view was level when the log's lock was taken.
        at = {"position": event.position, "revision": event.position}
        connection.execute(self._move, {"namespace": self._log.namespace, "name": tables.VIEW_NAME, **at})
        tables.apply_events(connection, self._log.namespace, [event])
        return event

    def _state(self, connection: Connection) -> RecordState | None:
        level, now = connection.execute(self._level, {"namespace": self._log.namespace}).one()
        return RecordState(self._log, connection, now) if level else None


def _earlier(state: RecordState, write: Write) -> Event | None:
    """The event of the write that this one retries, if it does."""
    digest = key_digest(Draft(Written.type, write.agent, {}, key=write.key))
    event = state.log.keyed(state.connection, [digest]).get(digest) if digest else None
    if event is None:
        return None
    first = Written.of(event) if event.type == Written.type and event.payload is not None else None
    if first is None or (first.name, first.purpose) != (write.name, write.purpose()):
        raise KeyReused(f"key {write.key!r} was used for other content by {write.agent!r}; choose a new key")
    return event


def _decide(state: RecordState, write: Write) -> Draft | Conflict:
    event = state.event(write.name)
    if event is None:
        if write.action != "create":
            raise state.missing(f"record {write.name!r}")
        return _written(state, write, None, write.fields)
    current = Written.of(event)
    if current.action == "delete":
        if write.action == "create":
            return _written(state, write, current, write.fields)
        if write.version == current.version:
            raise state.missing(f"record {write.name!r}")
    elif write.action == "patch" and current.created <= (write.version or 0) <= current.version:
        return _patch(state, write, event, current)
    elif write.version == current.version:
        return _written(state, write, current, {} if write.action == "delete" else write.fields)
    return _conflict(state, write, event, Merge())


def _refusal(state: RecordState, write: Write, conflict: Conflict) -> Draft:
    return Refused(
        **_attempt(state, write),
        version=conflict.version,
        changed=list(conflict.changed),
        clashing=conflict.clashing,
    ).by(write.agent)


def _escalation(state: RecordState, write: Write) -> Draft:
    if write.action != "patch" or write.version is None:
        raise InvalidInput(f"a {write.action} cannot be escalated; escalate a patch")
    if (event := state.event(write.name)) is None:
        raise state.missing(f"record {write.name!r}")
    conflict = _conflict(state, write, event, Merge())
    return Escalated(
        name=write.name,
        interface=write.interface,
        changes=write.fields,
        remove=write.remove,
        read_version=write.version,
        version=conflict.version,
        changed=conflict.changed,
        changed_by=conflict.changed_by,
    ).by(write.agent)


def _patch(state: RecordState, write: Write, event: Event, current: Written) -> Draft | Conflict:
    rules = [rule for rule in state.rules() if rule.covers(write.name)]
    dated = {rule.fields[0] for rule in rules if rule.kind == "latest"}
    changes = state.changes_to(write.name, dated & write.fields.keys())
    base = current
    if write.version and write.version < current.version:
        changes |= state.changes_since(write.name, write.version)
        if any(rule.kind in ("add", "append") for rule in rules):
            base = Written.of(state.event(write.name, write.version) or event)
    merged = merge(write, base.fields, current.fields, changes, rules)
    if merged.barred or merged.overlapping:
        return _conflict(state, write, event, merged)
    fields = current.fields | merged.values
    for name in write.remove:
        fields.pop(name, None)
    try:
        requests.check_fields(fields)
    except ValueError as error:
        raise InvalidInput(f"with this patch, record {write.name!r} {error}") from None
    return _written(state, write, current, fields, merged)


def _written(
    state: RecordState, write: Write, current: Written | None, fields: Fields, merged: Merge | None = None
) -> Draft:
    merged = merged or Merge()
    last = current.version if current else state.floor()
    written = Written(
        **_attempt(state, write),
        version=last + 1,
        created=current.created if current and write.action != "create" else last + 1,
        fields=fields,
        changed=sorted(differences(current.fields if current else {}, fields) | merged.observed),
        # What a merge function took in was counted as a conflict when the patch was first refused.
        merged=write.action == "patch" and max([write.version or 0, *write.merged_on.values()]) < last,
        outdated=merged.outdated or None,
        purpose=write.purpose() if write.key else None,
    )
    return written.by(write.agent)._replace(observed_at=write.observed_at, key=write.key)


def _conflict(state: RecordState, write: Write, event: Event, merged: Merge) -> Conflict:
    current = Written.of(event)
    # Whoever names no version, or one that has never been, has seen nothing of the record.
    last_read = write.version if write.version and write.version <= current.version else current.created - 1
    changes = dict(sorted(state.changes_since(write.name, last_read).items()))
    return Conflict(
        name=write.name,
        read_version=write.version,
        version=current.version,
        agent=event.agent,
        changed={name: current.fields.get(name) for name in changes},
        changed_by={name: change.agent for name, change in changes.items()},
        removed=[name for name in changes if name not in current.fields],
        clashing=sorted(merged.overlapping | merged.barred),
        mergeable=bool(merged.overlapping) and not merged.barred,
        deleted=current.action == "delete",
    )


def _attempt(state: RecordState, write: Write) -> dict[str, Any]:
    return {
        "name": write.name,
        "action": write.action,
        "interface": write.interface,
        "read_version": write.version,
        "seconds": max(0.0, (state.now - write.read_at).total_seconds()) if write.read_at else None,
        "remedy": write.remedy,
    }
