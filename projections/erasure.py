"""Removes from the database what a `forgotten` event names, and all that was derived from it."""

from typing import Any

from sqlalchemy import Column, Connection, select

from accord.memory.database import chunks
from accord.memory.forgetting import Forgotten
from accord.memory.log import Log
from accord.memory.records.tables import escalations, record_events, record_fields, record_rules, records
from accord.memory.schema import leases
from accord.projections.records.local import LEASE_SCOPE
from accord.projections.tables import vectors
from accord.projections.vectors import stored_models


def erase(log: Log, connection: Connection, forgotten: Forgotten) -> None:
    """The views must be level with the log. They are left as a replay would make them."""

    def delete(column: Column[Any], values: list[Any], *more: Any) -> None:
        own = column.table.c.namespace == log.namespace
        for chunk in chunks(values):
            connection.execute(column.table.delete().where(own, column.in_(chunk), *more))

    positions = forgotten.positions
    log.erase(connection, positions)
    for model in stored_models(log, connection):
        delete(vectors.c.observation, positions, vectors.c.model == model)

    of_records = list(forgotten.record_events)
    named = select(record_events.c.name).where(record_events.c.namespace == log.namespace)
    names = {
        name
        for chunk in chunks(of_records)
        for name in connection.scalars(named.where(record_events.c.position.in_(chunk)))
    }
    for table in (records, record_fields):
        delete(table.c.name, list(names))
    for table in (record_events, record_rules, escalations):
        delete(table.c.position, of_records)
    delete(leases.c.name, [LEASE_SCOPE + name for name in names])
