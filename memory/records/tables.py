"""The records' tables, and how events change them. Values stay in the log; these rows say where."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Executable,
    Float,
    Index,
    Table,
    Text,
    and_,
    bindparam,
    literal_column,
    select,
)

from accord.memory.db.database import chunks, delete_where
from accord.memory.db.schema import Micros, events, leases, namespaced, partial_index
from accord.memory.events import Event, Forgotten
from accord.memory.records.events import Attempt, Closed, Declared, Escalated, Refused, Written
from accord.memory.records.requests import digest
from accord.memory.records.values import Rule

# A literal, because a planner cannot match a partial index against a parameter.
about_records = literal_column("substr(type, 1, 7)") == literal_column("'record_'")
concerns_records = about_records | (events.c.type == literal_column("'forgotten'"))
# With the type in it, or SQLite would rather scan the primary key.
partial_index("events_records", events.c.namespace, events.c.position, events.c.type, where=concerns_records)

# Ordered by code point on both databases, so that a prefix is a range.
_NAME = Text().with_variant(Text(collation="C"), "postgresql")

# The current version. A deleted record keeps its row, so that its versions keep rising.
records = namespaced(
    "records",
    Column("name", _NAME, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("deleted", Boolean, nullable=False),
)
Index("accord_records_position", records.c.namespace, records.c.position, records.c.deleted)

# The last change to each field, removals included.
record_fields = namespaced(
    "record_fields",
    Column("name", _NAME, primary_key=True),
    # Of the field's name: three long names would not fit in a PostgreSQL key.
    Column("digest", Text, primary_key=True),
    Column("field", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("agent", Text, nullable=False),
    Column("observed_at", Micros, nullable=False),
    Column("dated", Boolean, nullable=False),
)
Index(
    "accord_record_fields_version", record_fields.c.namespace, record_fields.c.name, record_fields.c.version
)

# Every event about a record: its versions, conflicts and escalations.
record_events = namespaced(
    "record_events",
    Column("position", BigInteger, primary_key=True),
    Column("name", _NAME, nullable=False),
    Column("version", BigInteger),
    Column("outcome", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("interface", Text),
    Column("remedy", Text),
    Column("seconds", Float),
)
Index(
    "accord_record_events_version", record_events.c.namespace, record_events.c.name, record_events.c.version
)

record_rules = namespaced(
    "record_rules",
    Column("digest", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("rule", Text, nullable=False),
)

# How many of the records' events were erased. No forgotten record got further, and their names are gone,
# so every new record starts above it: a write meant for a forgotten record can match no version of another.
record_floors = namespaced("record_floors", Column("version", BigInteger, nullable=False))

# Those that are open.
escalations = namespaced("escalations", Column("position", BigInteger, primary_key=True))


VIEW_NAME, LEASE_SCOPE = "records", "record:"
EVENT_TYPES = frozenset(body.type for body in (Written, Refused, Escalated, Closed, Declared, Forgotten))
TABLES = (records, record_fields, record_events, record_rules, record_floors, escalations)
Row = dict[str, Any]
Edit = tuple[Table, Row, Row | None]
"""A table, a key, and the rest of the row, or None to delete it."""


def rule_digest(rule: Rule) -> str:
    """A field's new merge rule takes the place of its old one."""
    return digest(rule.glob, rule.fields)


def _edits(event: Event) -> Iterable[Edit]:
    match event.type:
        case Written.type:
            yield from _version(event, Written.of(event))
        case Refused.type:
            yield _entry(event, Refused.of(event), "refused")
        case Escalated.type:
            yield _entry(event, Escalated.of(event), "escalated")
            yield escalations, {"position": event.position}, {}
        case Closed.type:
            closed = Closed.of(event)
            yield _entry(event, closed, "closed")
            yield escalations, {"position": closed.escalation}, None
        case _:
            declared = Declared.of(event)
            row = {"position": event.position, "rule": json.dumps(asdict(declared.rule), ensure_ascii=False)}
            yield record_rules, {"digest": rule_digest(declared.rule)}, None if declared.drop else row


def _version(event: Event, written: Written) -> Iterable[Edit]:
    yield _entry(event, written, "merged" if written.merged else "written")
    yield records, {"name": written.name}, {"position": event.position, "deleted": written.action == "delete"}
    change = {
        "version": written.version,
        "agent": event.agent,
        "observed_at": event.observed_at,
        "dated": event.observed_at != event.recorded_at,
    }
    for field in written.changed:
        yield record_fields, {"name": written.name, "digest": digest(field)}, {"field": field, **change}


def _entry(event: Event, body: Attempt | Escalated | Closed, outcome: str) -> Edit:
    row = {
        "name": body.name,
        "version": body.version if isinstance(body, Written) else None,
        "outcome": outcome,
        "agent": event.agent,
        **{name: getattr(body, name, None) for name in ("interface", "remedy", "seconds")},
    }
    return record_events, {"position": event.position}, row


def apply_events(connection: Connection, namespace: str, events: Sequence[Event]) -> None:
    last: dict[Table, dict[tuple[Any, ...], tuple[Row, Row | None]]] = {}
    # An erased event leaves no row.
    for event in (event for event in events if event.payload is not None):
        if event.type == Forgotten.type:
            _raise_floor(connection, namespace, len(Forgotten.of(event).record_events))
            continue
        for table, key, rest in _edits(event):
            last.setdefault(table, {})[*key.values()] = {"namespace": namespace, **key}, rest
    for table, edits in last.items():
        delete, insert = _statements(table)
        if table is not record_events:
            connection.execute(delete, [key for key, _ in edits.values()])
        if rows := [key | rest for key, rest in edits.values() if rest is not None]:
            connection.execute(insert, rows)


def erase_rows(connection: Connection, namespace: str, positions: Collection[int]) -> None:
    """Leave the tables as a replay would, once the events at these positions are erased."""
    named = select(record_events.c.name).where(record_events.c.namespace == namespace)
    for chunk in chunks(positions):
        names = set(connection.scalars(named.where(record_events.c.position.in_(chunk))))
        for table in (records, record_fields):
            delete_where(connection, namespace, table.c.name, names)
        for table in (record_events, record_rules, escalations):
            delete_where(connection, namespace, table.c.position, chunk)
        delete_where(connection, namespace, leases.c.name, [LEASE_SCOPE + name for name in names])


def _raise_floor(connection: Connection, namespace: str, erased: int) -> None:
    if not erased:
        return
    where = record_floors.c.namespace == namespace
    raised = record_floors.update().where(where).values(version=record_floors.c.version + erased)
    if not connection.execute(raised).rowcount:
        connection.execute(record_floors.insert().values(namespace=namespace, version=erased))


@cache
def _statements(table: Table) -> tuple[Executable, Executable]:
    keyed = and_(*(column == bindparam(column.name) for column in table.primary_key))
    return table.delete().where(keyed), table.insert()
