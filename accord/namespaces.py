"""The namespaces of one database, as a server holds them."""

import threading

from sqlalchemy import select

from accord.consolidator.runner import Runner
from accord.memory.database import Database
from accord.memory.inputs import Input, Name, checked
from accord.memory.log import Log
from accord.memory.schema import heads
from accord.store import Store


class _Address(Input):
    namespace: Name


class Hosted(Store):
    """A store that shares its database with others."""

    @property
    def log(self) -> Log:
        return self._log

    @property
    def runner(self) -> Runner:
        return self._parts.runner

    def close(self) -> None:
        self._parts.stop()


class Namespaces:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._stores: dict[str, Hosted] = {}
        self._lock = threading.Lock()

    def __getitem__(self, namespace: str) -> Hosted:
        with self._lock:
            if namespace not in self._stores:
                checked(_Address, {"namespace": namespace})
                self._stores[namespace] = Hosted(Log(self.database, namespace))
            return self._stores[namespace]

    def names(self) -> list[str]:
        """Of those that have been written to."""
        with self.database.read() as connection:
            return sorted(connection.scalars(select(heads.c.namespace)))

    def stop(self) -> None:
        """End the running passes and hand back their leases."""
        with self._lock:
            stores = list(self._stores.values())
        for store in stores:
            store.close()
