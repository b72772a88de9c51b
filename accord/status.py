"""How a namespace stands."""

from dataclasses import dataclass
from datetime import datetime

from accord.consolidator.health import read_health
from accord.consolidator.tenure import LEASE
from accord.memory.leases import Leases
from accord.memory.log import Log
from accord.projections.backlog import BACKLOG, count_waiting
from accord.projections.projector import Projector
from accord.projections.records.rates import ConflictRates, read_rates
from accord.projections.tallies import count_observations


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
    observations = sum(count_observations(log).values())
    conflict_rates = read_rates(log)
    with Projector(log, BACKLOG).reading() as (connection, _):
        health = read_health(log, connection)
        grant = Leases(log).current(connection, LEASE)
        return StoreStatus(
            database=log.database.name,
            namespace=log.namespace,
            position=log.head(connection),
            observations=observations,
            pending=count_waiting(log, connection),
            consolidator=grant.holder if grant else None,
            last_pass_at=health.finished_at,
            last_pass_seconds=health.seconds,
            error=health.error,
            conflict_rates=conflict_rates,
        )
