"""The one synchronous core. Every other interface translates to it."""

import atexit
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, Unpack

from accord.believing import Believing
from accord.consolidator.forgetting import Erasure, forget
from accord.consolidator.report import Report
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
from accord.projections.backlog import BACKLOG
from accord.projections.belief.memories import Memory
from accord.projections.belief.view import BELIEFS
from accord.projections.projector import Projector
from accord.projections.queries import Listing, Query
from accord.projections.records.local import LocalRecords
from accord.projections.records.view import RECORDS
from accord.projections.tallies import TALLIES
from accord.projections.verification import Verification, verify
from accord.records import Records
from accord.searching import Searching
from accord.status import StoreStatus, read_status

if TYPE_CHECKING:
    from accord.transfer.files import File
    from accord.transfer.importing import Imported

VIEWS = (BELIEFS, BACKLOG, TALLIES, RECORDS)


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


class Store(Believing, Searching):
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

    def rebuild(self) -> None:
        """Drop the views and replay them from the log. No model runs."""
        for view in VIEWS:
            Projector(self._log, view).rebuild()

    def verify(self) -> Verification:
        """Check the log, and compare the views with a replay of it."""
        return verify(self._log, VIEWS)

    def forget(
        self,
        id: str | None = None,
        *,
        agent: str,
        observed_by: str | None = None,
        record: str | None = None,
        everything: bool = False,
        only_own: bool = False,
    ) -> int:
        """Erase for good an observation or a memory, an agent's observations, a record or the namespace.

        Returns the number of events erased. Repeating the call is safe.
        """
        what = {"id": id, "observed_by": observed_by, "record": record, "everything": everything}
        asked = checked(Erasure, {"agent": agent, "only_own": only_own, **what})
        forgotten = forget(self._parts.reader(), asked)
        self._parts.drop_erased()
        try:
            # The names of records are keys in indexes, whose old copies only a rewrite clears.
            self._log.database.scrub(rewrite=bool(record or everything))
        finally:
            if forgotten.rejudge:
                self.consolidate()
        return len(forgotten.positions)

    def export(self, file: "File") -> int:
        """Write the log as JSON Lines, to a new file or an open binary one. Returns the number of events."""
        from accord.transfer import files

        return files.export(self, file)

    def import_file(
        self, file: "File", *, agent: str | None = None, day_first: bool | None = None
    ) -> "Imported":
        """Restore an exported log, or add observations from JSON Lines, JSON, CSV, mem0 or an MCP memory."""
        from accord.transfer import files

        return files.import_file(self, file, agent, day_first)

    def _restore(self, rows: Iterable[tuple[str, Any]]) -> "Imported":
        from accord.transfer import logfile

        return logfile.restore(self._log, VIEWS, rows)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._parts.stop()
        self._log.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _parts(self) -> Parts:
        # A forked child has none of its parent's threads, so it cannot use their locks or their lease.
        if self._own_parts.pid != os.getpid():
            self._own_parts = Parts(self._log)
        return self._own_parts
