"""The consolidator's hold on a namespace."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import Connection

from accord.memory.leases import Lease, Leases
from accord.memory.log import Log

LEASE = "consolidation"
AGENT = "consolidator"
TTL = timedelta(seconds=20)


class Stopped(BaseException):
    """The store is closing. Not an Exception, so that no guard around a model takes it for a fault."""


class Tenure:
    """Raises LeaseHeld if another consolidator is at work."""

    def __init__(self, log: Log, stopping: threading.Event) -> None:
        self._log = log
        self._stopping = stopping
        self._leases = Leases(log)
        grant = self._leases.acquire(LEASE, f"{socket.gethostname()}:{os.getpid()}", TTL)
        self.lease = Lease(self._leases, grant, TTL).__enter__()

    def go_on(self) -> None:
        if self._stopping.is_set():
            raise Stopped

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that commits only if the lease still holds."""
        with self._log.database.write() as connection:
            self._log.lock(connection)
            self._leases.check(connection, LEASE, self.lease.grant.token)
            yield connection
