"""The methods of a store that check it, erase from it, copy it out and fill it from files."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

from accord.memory.inputs import checked
from accord.parts import Wired
from accord.projections.backlog import BACKLOG
from accord.projections.belief.view import BELIEFS
from accord.projections.projector import Projector
from accord.projections.records.view import RECORDS
from accord.projections.tallies import TALLIES
from accord.projections.verification import Verification, verify

if TYPE_CHECKING:
    from accord.store import Store
    from accord.transfer.files import File
    from accord.transfer.importing import Imported

VIEWS = (BELIEFS, BACKLOG, TALLIES, RECORDS)


class Keeping(Wired):
    def rebuild(self) -> None:
        """Drop the views and replay them from the log. No model runs."""
        for view in VIEWS:
            Projector(self._parts.log, view).rebuild()
        self._parts.unload()

    def verify(self) -> Verification:
        """Check the log, and compare the views with a replay of it."""
        return verify(self._parts.log, VIEWS)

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
        from accord.consolidator.forgetting import Erasure, forget

        what = {"id": id, "observed_by": observed_by, "record": record, "everything": everything}
        asked = checked(Erasure, {"agent": agent, "only_own": only_own, **what})
        parts = forget(self._parts.reader(), asked)
        self._parts.drop_erased()
        try:
            # The names of records are keys in indexes, whose old copies only a rewrite clears.
            self._parts.log.database.scrub(rewrite=bool(record or everything))
        finally:
            if any(part.rejudge for part in parts):
                self._parts.runner.consolidate()
        return sum(len(part.positions) for part in parts)

    def export(self, file: "File") -> int:
        """Write the log as JSON Lines, to a new file or an open binary one. Returns the number of events."""
        from accord.transfer import files

        return files.export(cast("Store", self), file)

    def import_file(
        self, file: "File", *, agent: str | None = None, day_first: bool | None = None
    ) -> "Imported":
        """Restore an exported log, or add observations from JSON Lines, JSON, CSV, mem0 or an MCP memory."""
        from accord.transfer import files

        return files.import_file(cast("Store", self), file, agent, day_first)

    def _restore(self, rows: Iterable[tuple[str, Any]]) -> "Imported":
        from accord.transfer import logfile

        return logfile.restore(self._parts.log, VIEWS, rows)
