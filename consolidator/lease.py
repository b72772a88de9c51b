"""How consolidators coordinate: the lease on a namespace, requests for a pass, and how the last went."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from accord.memory.db.schema import passes
from accord.memory.leases import Lease, Leases
from accord.memory.log import Log

LEASE = "consolidation"
AGENT = "consolidator"
TTL = timedelta(seconds=20)


class Stopped(BaseException):
    """The store is closing. Not an Exception, so that no guard around a model takes it for a fault."""


class ConsolidationLease:
    """Taken when it is made, and renewed until released. Raises LeaseHeld if another consolidator has it."""

    def __init__(self, log: Log, stopping: threading.Event) -> None:
        self._log = log
        self._stopping = stopping
        self._leases = Leases(log)
        grant = self._leases.acquire(LEASE, f"{socket.gethostname()}:{os.getpid()}", TTL)
        self._lease = Lease(self._leases, grant, TTL).__enter__()

    def release(self) -> None:
        self._lease.release()

    def raise_if_stopping(self) -> None:
        if self._stopping.is_set():
            raise Stopped

    def record_pass(self, served: int, seconds: float, error: str | None, *, aborted: bool = False) -> None:
        # A model's message may hold any bytes.
        error = error and "".join(filter(str.isprintable, error[:1000]))
        row = {"served": served, "seconds": seconds, "error": error, "aborted": aborted}
        with self.writing() as connection:
            done = {"namespace": self._log.namespace, "finished_at": self._log.database.clock(connection)}
            self._log.database.upsert(connection, passes, [row | done])

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that commits only if the lease still holds."""
        with self._log.locked() as connection:
            self._leases.check(connection, LEASE, self._lease.grant.token)
            yield connection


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
    rejudge: int = 0
    """The last request that asked for rejudging."""


def read_health(log: Log, connection: Connection) -> Health:
    query = select(*(passes.c[field.name] for field in fields(Health))).where(
        passes.c.namespace == log.namespace
    )
    return Health(*connection.execute(query).first() or ())


def request_pass(log: Log, *, rejudge: bool) -> int:
    """Ask whoever holds the lease for a pass. It is done when `served` reaches the number returned."""
    with log.locked() as connection:
        ticket = read_health(log, connection).requested + 1
        row = {"namespace": log.namespace, "requested": ticket}
        log.database.upsert(connection, passes, [row | {"rejudge": ticket} if rejudge else row])
    return ticket
