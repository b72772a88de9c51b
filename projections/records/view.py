"""Folds the records' events into their tables."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Table, and_, bindparam

from accord.memory.events import Event
from accord.memory.forgetting import Forgotten
from accord.memory.records.events import Attempt, Closed, Declared, Escalated, Refused, Written
from accord.memory.records.requests import digest
from accord.memory.records.tables import (
    escalations,
    record_events,
    record_fields,
    record_floors,
    record_rules,
    records,
)
from accord.memory.records.values import Rule
from accord.projections.projector import View

_TABLES = (records, record_fields, record_events, record_rules, record_floors, escalations)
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


def _apply(connection: Connection, namespace: str, events: Sequence[Event]) -> None:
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


def _raise_floor(connection: Connection, namespace: str, erased: int) -> None:
    if not erased:
        return
    own = record_floors.c.namespace == namespace
    raised = record_floors.update().where(own).values(version=record_floors.c.version + erased)
    if not connection.execute(raised).rowcount:
        connection.execute(record_floors.insert().values(namespace=namespace, version=erased))


@cache
def _statements(table: Table) -> tuple[Executable, Executable]:
    keyed = and_(*(column == bindparam(column.name) for column in table.primary_key))
    return table.delete().where(keyed), table.insert()


RECORDS = View(
    "records",
    _TABLES,
    frozenset(body.type for body in (Written, Refused, Escalated, Closed, Declared, Forgotten)),
    _apply,
)
