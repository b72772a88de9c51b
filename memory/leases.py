"""Leases: one holder at a time, timed by the database's clock and fenced by a token."""

import logging
import threading
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol, Self

from sqlalchemy import Connection, bindparam, select

from accord.memory.db.schema import leases
from accord.memory.errors import DatabaseError, LeaseHeld, LeaseLost
from accord.memory.log import Log
from accord.memory.times import EPOCH, to_micros

logger = logging.getLogger("accord")

_LATEST = select(leases.c.holder, leases.c.token, leases.c.expires_at).where(
    leases.c.namespace == bindparam("namespace"), leases.c.name == bindparam("name")
)


@dataclass(frozen=True, slots=True)
class Grant:
    """One holding of a lease. Each has a higher token than all before it."""

    name: str
    holder: str
    token: int
    expires_at: datetime


class LeaseBackend(Protocol):
    """Whoever grants leases: the database, or a server in front of it."""

    def acquire(self, name: str, holder: str, ttl: timedelta) -> Grant: ...

    def renew(self, name: str, holder: str, token: int, ttl: timedelta) -> Grant: ...

    def release(self, name: str, holder: str, token: int) -> bool: ...


class Leases:
    """The leases of one namespace. They change under the log's lock, so a fenced write cannot race them."""

    def __init__(self, log: Log, scope: str = "") -> None:
        """`scope` keeps names that users choose apart from Accord's own."""
        self._log = log
        self._database = log.database
        self._scope = scope

    def current(self, connection: Connection, name: str) -> Grant | None:
        grant = self._latest(connection, name)
        return grant if grant and grant.expires_at > self._database.clock(connection) else None

    def acquire(self, name: str, holder: str, ttl: timedelta) -> Grant:
        with self._log.locked() as connection:
            self.check(connection, name, None)
            latest = self._latest(connection, name)
            now = self._database.clock(connection)
            # Starting from the clock keeps tokens rising where the row is gone, as in a restored log.
            token = max(to_micros(now), latest.token + 1 if latest else 0)
            return self._store(connection, Grant(name, holder, token, now + ttl))

    def renew(self, name: str, holder: str, token: int, ttl: timedelta) -> Grant:
        with self._log.locked() as connection:
            self.check(connection, name, token, holder)
            return self._store(connection, Grant(name, holder, token, self._database.clock(connection) + ttl))

    def release(self, name: str, holder: str, token: int) -> bool:
        """End the lease, and say whether it still held. The row stays, so that tokens keep rising."""
        with self._log.locked() as connection:
            grant = self.current(connection, name)
            if grant is None or (grant.holder, grant.token) != (holder, token):
                return False
            self._store(connection, replace(grant, expires_at=EPOCH))
            return True

    def check(self, connection: Connection, name: str, token: int | None, writer: str | None = None) -> None:
        """Refuse a token that is out of date or not the writer's, and no token while the lease is held.

        Call it in the writing transaction, after taking the log's lock.
        """
        grant = self.current(connection, name)
        if token is not None and (grant is None or grant.token != token):
            raise LeaseLost(f"the lease on {name!r} has ended and nothing was written; take it again")
        if grant is not None and (token is None or writer not in (None, grant.holder)):
            until = grant.expires_at.isoformat(timespec="seconds")
            remedy = "pass it as lease" if writer == grant.holder else "try again then"
            message = f"{grant.holder!r} holds the lease on {name!r} until {until}; {remedy}"
            raise LeaseHeld(message, grant.holder, grant.expires_at)

    def _latest(self, connection: Connection, name: str) -> Grant | None:
        row = connection.execute(_LATEST, self._key(name)).first()
        return Grant(name, row.holder, row.token, row.expires_at) if row else None

    def _store(self, connection: Connection, grant: Grant) -> Grant:
        self._database.upsert(connection, leases, [asdict(grant) | self._key(grant.name)])
        return grant

    def _key(self, name: str) -> dict[str, str]:
        return {"namespace": self._log.namespace, "name": self._scope + name}


class Lease:
    """A lease in hand. In a `with` block it renews itself, and is released at the end."""

    def __init__(self, backend: LeaseBackend, grant: Grant, ttl: timedelta) -> None:
        self.grant = grant
        self.name, self.holder, self.token = grant.name, grant.holder, grant.token
        self.lost = False
        self._backend = backend
        self._ttl = ttl
        self._stop = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, name="accord-lease", daemon=True)

    @property
    def expires_at(self) -> datetime:
        return self.grant.expires_at

    def renew(self) -> None:
        self.grant = self._backend.renew(self.name, self.holder, self.token, self._ttl)

    def release(self) -> None:
        self._stop.set()
        if self._renewer.is_alive():
            self._renewer.join()
        self._backend.release(self.name, self.holder, self.token)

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
                logger.warning("could not renew the lease on %r: %s", self.name, error)
