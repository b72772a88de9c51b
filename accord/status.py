"""The counts and the health of a namespace."""

from dataclasses import dataclass, field
from datetime import datetime

from accord.consolidator.lease import LEASE, read_health
from accord.consolidator.version import older_judges
from accord.memory.leases import Leases
from accord.memory.log import Log
from accord.projections.views.backlog import count_waiting
from accord.projections.views.counts import count_observations
from accord.projections.views.records import ConflictRates, read_rates


@dataclass(frozen=True)
class StoreStatus:
    database: str
    namespace: str
    position: int
    """The position of the last event."""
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
    """How often the latest writes to records conflicted."""
    older_judges: list[str] = field(default_factory=list)
    """The versions of older judges whose decisions remain. `consolidate(rejudge=True)` replaces them."""


def read_status(log: Log, judge_version: str) -> StoreStatus:
    observations, pending = sum(count_observations(log).values()), count_waiting(log)
    conflict_rates, older = read_rates(log), older_judges(log, judge_version)
    with log.database.read() as connection:
        health = read_health(log, connection)
        grant = Leases(log).current(connection, LEASE)
        return StoreStatus(
            database=log.database.name,
            namespace=log.namespace,
            position=log.head(connection),
            observations=observations,
            pending=pending,
            consolidator=grant.holder if grant else None,
            last_pass_at=health.finished_at,
            last_pass_seconds=health.seconds,
            error=health.error,
            conflict_rates=conflict_rates,
            older_judges=sorted(older),
        )
