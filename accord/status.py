"""How a namespace stands."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from accord.consolidator.health import read_health
from accord.consolidator.tenure import LEASE
from accord.memory.leases import Leases
from accord.memory.log import Log
from accord.memory.observing import OBSERVED
from accord.memory.schema import events
from accord.projections.backlog import BACKLOG, count_waiting
from accord.projections.projector import Projector
from accord.projections.records.rates import ConflictRates, read_rates


@dataclass(frozen=True)
class StoreStatus:
    database: str
    namespace: str
    position: int
    """Of the last event."""
    observations: int
    pending: int
    """Observations that the judge has yet to look at."""
    consolidator: str | None
    """The host and process that hold the lease."""
    last_pass_at: datetime | None
    last_pass_seconds: float | None
    error: str | None
    """What went wrong in the last pass."""
    conflict_rates: ConflictRates
    """Of the latest writes to records."""


def read_status(log: Log) -> StoreStatus:
    observed = select(func.count()).where(events.c.namespace == log.namespace, events.c.type == OBSERVED)
    conflict_rates = read_rates(log)
    with Projector(log, BACKLOG).reading() as (connection, _):
        health = read_health(log, connection)
        grant = Leases(log).current(connection, LEASE)
        return StoreStatus(
            database=log.database.name,
            namespace=log.namespace,
            position=log.head(connection),
            observations=connection.execute(observed).scalar_one(),
            pending=count_waiting(log, connection),
            consolidator=grant.holder if grant else None,
            last_pass_at=health.finished_at,
            last_pass_seconds=health.seconds,
            error=health.error,
            conflict_rates=conflict_rates,
        )
