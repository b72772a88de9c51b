"""How the last pass went, and whether anyone is waiting for the next."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, select

from accord.memory.log import Log
from accord.memory.schema import passes


@dataclass(frozen=True)
class Health:
    requested: int = 0
    served: int = 0
    """The last request that was made before the last pass began."""
    finished_at: datetime | None = None
    seconds: float | None = None
    error: str | None = None
    aborted: bool | None = None
    """The error ended the pass, and did not just leave some observations pending."""


def read_health(log: Log, connection: Connection) -> Health:
    query = select(*(passes.c[field.name] for field in fields(Health))).where(
        passes.c.namespace == log.namespace
    )
    return Health(*connection.execute(query).first() or ())


def request_pass(log: Log) -> int:
    """Ask whoever holds the lease for a pass. It is done when `served` reaches the number returned."""
    with log.database.write() as connection:
        log.lock(connection)
        ticket = read_health(log, connection).requested + 1
        log.database.upsert(connection, passes, [{"namespace": log.namespace, "requested": ticket}])
    return ticket


def record_pass(
    log: Log, connection: Connection, served: int, seconds: float, error: str | None, aborted: bool
) -> None:
    row = {
        "namespace": log.namespace,
        "served": served,
        "finished_at": log.database.clock(connection),
        "seconds": seconds,
        # A model's message may hold any bytes.
        "error": error and "".join(filter(str.isprintable, error[:1000])),
        "aborted": aborted,
    }
    log.database.upsert(connection, passes, [row])
