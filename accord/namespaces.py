"""The namespaces of one database, as a server holds them."""

import threading
from datetime import timedelta

from sqlalchemy import select

from accord.consolidator.scheduler import Scheduler
from accord.memory.db.database import Database
from accord.memory.db.schema import heads
from accord.memory.inputs import Input, Name, checked
from accord.memory.log import Log
from accord.memory.tokens import Token
from accord.services import Configuration
from accord.store import LocalStore


class _Address(Input):
    namespace: Name


class NamespaceStore(LocalStore):
    """A store that shares its database with others."""

    @property
    def log(self) -> Log:
        return self._log

    def close(self) -> None:
        self._stop()


class Namespaces:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._configuration = Configuration()
        self._scheduler: Scheduler | None = None
        self._stores: dict[str, NamespaceStore] = {}
        self._lock = threading.Lock()

    def __getitem__(self, namespace: str) -> NamespaceStore:
        with self._lock:
            if namespace not in self._stores:
                checked(_Address, {"namespace": namespace})
                self._stores[namespace] = NamespaceStore(Log(self.database, namespace), self._configuration)
            return self._stores[namespace]

    def names(self) -> list[str]:
        """The namespaces that have been written to."""
        with self.database.read() as connection:
            return sorted(connection.scalars(select(heads.c.namespace)))

    def covered_by(self, token: Token) -> list[str]:
        return [token.namespace] if token.namespace else self.names()

    def consolidate_every(self, every: timedelta | None, only: str | None = None) -> None:
        """Until `stop`, consolidate whichever namespaces have work. With None, never."""
        if every:
            self._scheduler = Scheduler(self.database, lambda name: self[name]._services.runner, every, only)

    def stop(self) -> None:
        """End the running passes and release their leases."""
        if self._scheduler:
            self._scheduler.stop()
        with self._lock:
            stores = list(self._stores.values())
        for store in stores:
            store.close()
