"""The one synchronous core. Every other interface translates to it."""

import atexit
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import chain
from typing import Any, Self, Unpack

from accord.believing import Believing
from accord.consolidator.report import Report
from accord.keeping import Keeping
from accord.memory import observing
from accord.memory.database import Database
from accord.memory.decisions import Status
from accord.memory.engines import Location, locate
from accord.memory.errors import InvalidInput
from accord.memory.events import Event
from accord.memory.inputs import Duration, Input, Name, checked
from accord.memory.log import Log
from accord.memory.observations import Observation
from accord.options import ObserveOptions, RecallOptions
from accord.parts import Parts
from accord.projections.belief.memories import Memory
from accord.projections.queries import Listing, Query
from accord.projections.records.local import LocalRecords
from accord.records import Records
from accord.searching import Searching
from accord.status import StoreStatus, read_status


class _Options(Input):
    namespace: Name = "default"
    consolidate_every: Duration | None = None


def connect(
    db: Location | None = None,
    *,
    namespace: str = "default",
    token: str | None = None,
    consolidate_every: timedelta | float | str | None = None,
    create: bool = True,
) -> "Store":
    """Open the store at a path, a postgresql:// URL or a server's http(s):// URL.

    `db` defaults to ACCORD_DB, then to the user's data folder. A server needs `token` or ACCORD_TOKEN.
    `consolidate_every`, such as "30s", consolidates in the background until the store is closed.
    """
    options = checked(_Options, {"namespace": namespace, "consolidate_every": consolidate_every})
    location = locate(db)
    if is_server(location):
        from accord.remote.store import RemoteStore

        if options.consolidate_every:
            raise InvalidInput("a server runs its own schedule; set it with: accord serve --every")
        return RemoteStore(
            location, options.namespace, os.environ.get("ACCORD_TOKEN") if token is None else token
        )
    if token is not None:
        raise InvalidInput("a token is for a server; give db as http://host:port, or leave the token out")
    return Store(Log(Database(location, create=create), options.namespace), options.consolidate_every)


def is_server(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Store(Believing, Searching, Keeping):
    """One namespace of a shared memory. Threads may share it."""

    def __init__(self, log: Log, consolidate_every: timedelta | None = None) -> None:
        self.namespace = log.namespace
        self.records = Records(LocalRecords(log))
        self._log = log
        self._own_parts = Parts(log)
        if consolidate_every:
            from accord.consolidator.schedule import Schedule

            self._parts.schedule = Schedule(self._parts.runner, consolidate_every)
            atexit.register(self.close)

    def observe(self, text: str, **fields: Unpack[ObserveOptions]) -> Observation:
        """Append a note by `agent`. It is on disk on return. `key` makes a retry safe."""
        row = checked(observing.NewObservation, {"text": text, **fields})
        return observing.observe(self._log, [row])[0]

    def observe_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Observation]:
        """Append dicts with `observe`'s names, all or none."""
        return observing.observe(self._log, observing.check_rows(rows))

    def consolidate(self) -> Report:
        """Catch up with the log. If another process holds the lease, wait for it to do so."""
        return self._parts.runner.consolidate()

    def recall(self, query: str, **options: Unpack[RecallOptions]) -> list[Memory]:
        """The memories that answer a query, best first, consolidated or not."""
        asked = checked(Query, {"query": query, **options})
        return self._parts.recall()(asked)

    def memories(self, status: Status | Sequence[Status] | None = None, after: int = 0) -> Iterator[Memory]:
        """Every memory, or those with a status, that was first observed after a position."""
        asked = checked(Listing, {"status": status, "after": after})
        return self._parts.reader().memories(asked.status, asked.after)

    def events(self, after: int = 0) -> Iterator[Event]:
        """The log in order, from a position to its present end."""
        return chain.from_iterable(self._log.pages(checked(Listing, {"after": after}).after))

    def status(self) -> StoreStatus:
        return read_status(self._log)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._parts.stop()
        self._log.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
