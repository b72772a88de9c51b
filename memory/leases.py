"""Leases: one holder at a time, timed by the database's clock and fenced by a token."""

import logging
import threading
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Self

from sqlalchemy import Connection, select

from accord.memory.errors import DatabaseError, LeaseHeld, LeaseLost
from accord.memory.log import Log
from accord.memory.schema import leases
from accord.memory.times import EPOCH

logger = logging.getLogger("accord")


@dataclass(frozen=True, slots=True)
class Grant:
    """One tenure of a lease. Each has a higher token than all before it."""

    name: str
    holder: str
    token: int
    expires_at: datetime


class Leases:
    """The leases of one namespace. They change under the log's lock, so a fenced write cannot race them."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._database = log.database

    def current(self, connection: Connection, name: str) -> Grant | None:
        grant = self._latest(connection, name)
        return grant if grant and grant.expires_at > self._database.clock(connection) else None

    def acquire(self, name: str, holder: str, ttl: timedelta) -> Grant:
        with self._database.write() as connection:
            self._log.lock(connection)
            self.check(connection, name, None)
            latest = self._latest(connection, name)
            expires_at = self._database.clock(connection) + ttl
            return self._store(connection, Grant(name, holder, latest.token + 1 if latest else 1, expires_at))

    def renew(self, grant: Grant, ttl: timedelta) -> Grant:
        with self._database.write() as connection:
            self._log.lock(connection)
            self.check(connection, grant.name, grant.token)
            expires_at = self._database.clock(connection) + ttl
            return self._store(connection, Grant(grant.name, grant.holder, grant.token, expires_at))

    def release(self, grant: Grant) -> None:
        """End this tenure, if it has not ended. The row stays, so that tokens keep rising."""
        with self._database.write() as connection:
            self._log.lock(connection)
            latest = self._latest(connection, grant.name)
            if latest and latest.token == grant.token:
                self._store(connection, Grant(grant.name, grant.holder, grant.token, EPOCH))

    def check(self, connection: Connection, name: str, token: int | None) -> None:
        """Refuse a writer whose token is out of date, or who has none while the lease is held.

        Call it in the writing transaction, after taking the log's lock.
        """
        grant = self.current(connection, name)
        if token is not None and (grant is None or grant.token != token):
            raise LeaseLost(f"the lease on {name} has run out and nothing was written; take it again")
        if token is None and grant is not None:
            until = grant.expires_at.isoformat(timespec="seconds")
            raise LeaseHeld(f"{grant.holder} holds the lease on {name} until {until}; try again then")

    def _latest(self, connection: Connection, name: str) -> Grant | None:
        query = select(leases.c.holder, leases.c.token, leases.c.expires_at).where(
            leases.c.namespace == self._log.namespace, leases.c.name == name
        )
        row = connection.execute(query).first()
        return Grant(name, row.holder, row.token, row.expires_at) if row else None

    def _store(self, connection: Connection, grant: Grant) -> Grant:
        row = {"namespace": self._log.namespace, **asdict(grant)}
        self._database.upsert(connection, leases, [row])
        return grant


class Lease:
    """A lease in hand. In a `with` block it renews itself, and is released at the end."""

    def __init__(self, leases: Leases, grant: Grant, ttl: timedelta) -> None:
        self.grant = grant
        self.lost = False
        self._leases = leases
        self._ttl = ttl
        self._stop = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, name="accord-lease", daemon=True)

    def renew(self) -> None:
        self.grant = self._leases.renew(self.grant, self._ttl)

    def release(self) -> None:
        self._stop.set()
        if self._renewer.is_alive():
            self._renewer.join()
        self._leases.release(self.grant)

    def __enter__(self) -> Self:
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _keep_renewing(self) -> None:
        while not self._stop.wait(self._ttl.total_seconds() / 3):
            try:
                self.renew()
            except LeaseLost:
                self.lost = True
                return
            except DatabaseError as error:
                # There are two more tries before it runs out, and the token guards every write.
                logger.warning("could not renew the lease on %s: %s", self.grant.name, error)
