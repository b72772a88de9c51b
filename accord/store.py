"""`Store`, the protocol that every interface translates to, and its implementation on a database."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, Required, Self, TypedDict, Unpack, runtime_checkable

from pydantic import StrictBool

from accord import corrections
from accord.consolidator.runner import Report
from accord.forget import Erasure, forget
from accord.memory.events import Event, Status
from accord.memory.inputs import Input, Name, Text, checked
from accord.memory.log import Log
from accord.memory.observations import Claim, Observation
from accord.memory.observe import NewObservation, check_rows, observe
from accord.memory.records.api import Records
from accord.memory.records.events import names_escalation
from accord.memory.records.sql import SqlRecordBackend
from accord.memory.records.values import Escalation
from accord.memory.times import When
from accord.projections.belief.beliefs import Dispute, open_disputes
from accord.projections.belief.confidence import Agent, rank_agents
from accord.projections.belief.explanation import Explanation
from accord.projections.belief.memories import Memory
from accord.projections.entities import Entity
from accord.projections.loader import EvidenceLoader
from accord.projections.projector import Projector
from accord.projections.queries import Listing, Query
from accord.projections.views import VIEWS
from accord.projections.views.beliefs import BELIEFS
from accord.projections.views.counts import count_observations
from accord.projections.views.records import RECORDS
from accord.projections.views.verify import Verification, verify
from accord.services import Configuration, Services
from accord.settings import Settings
from accord.status import StoreStatus, read_status

if TYPE_CHECKING:
    from accord.consolidator.embedding import Reembedded
    from accord.consolidator.scheduler import Scheduler
    from accord.transfer.files import File
    from accord.transfer.importing import Imported


class ObserveOptions(TypedDict, total=False):
    agent: Required[str]
    session: str | None
    observed_at: When | None
    expires_at: When | None
    claim: Claim | tuple[str, str, str | float] | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    confidence: float | None
    derived_from: Sequence[str] | None
    key: str | None


class RecallOptions(TypedDict, total=False):
    k: int
    as_of: When | None
    known_at: When | None
    since: When | None
    until: When | None
    agent: str | None
    session: str | None
    tags: str | Sequence[str] | None
    status: Status | Sequence[Status] | None
    where: Mapping[str, Any] | None
    min_confidence: float | None
    max_tokens: int | None


class Named(Input):
    name: Name


class Consolidation(Input):
    rejudge: StrictBool = False


class _Reembed(Input):
    model: Text | None = None


@runtime_checkable
class Store(Protocol):
    """One namespace of a shared memory, in a database or on a server. Threads may share it."""

    namespace: str
    records: Records

    def observe(self, text: str, **fields: Unpack[ObserveOptions]) -> Observation:
        """Append a note by `agent`. It is on disk on return. `key` makes a retry safe."""

    def observe_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Observation]:
        """Append dicts with `observe`'s names, all or none."""

    def consolidate(self, *, rejudge: bool = False) -> Report:
        """Catch up with the log. If another process holds the lease, wait for it to do so.

        With `rejudge`, also judge again what an older judge decided. People's corrections stand.
        """

    def recall(self, query: str, **options: Unpack[RecallOptions]) -> list[Memory]:
        """The memories that answer a query, best first, consolidated or not."""

    def entity(self, name: str) -> Entity:
        """What is believed about a name or identifier, its open disputes and its neighbours."""

    def memories(self, status: Status | Sequence[Status] | None = None, after: int = 0) -> Iterator[Memory]:
        """Every memory, or those with a status, that was first observed after a position."""

    def events(self, after: int = 0) -> Iterator[Event]:
        """The log in order, from a position to its present end."""

    def status(self) -> StoreStatus:
        """Counts, the lease's holder, and how the last pass went."""

    def explain(self, id: str) -> Explanation:
        """The story of a memory, given its id or that of one of its observations."""

    def conflicts(self) -> list[Dispute | Escalation]:
        """Open escalations of records, the oldest first, then open disputes, the closest first."""

    def agents(self) -> list[Agent]:
        """Each agent's record, the most reliable first."""

    def retract(self, id: str, *, agent: str, only_own: bool = False) -> Memory:
        """Take back an observation, or all of a memory's; with `only_own`, just those by `agent`.

        What they had superseded is current again.
        """

    def resolve(self, id: str, *, agent: str) -> Memory | Escalation:
        """Decide for a memory and against its rivals, until new evidence arrives. Or close an escalation."""

    def merge(self, ids: Sequence[str], *, agent: str) -> Memory:
        """Declare that memories say the same. Their ids all lead to the result."""

    def split(self, id: str, *, agent: str) -> list[Memory]:
        """Undo a merge. An observation's id takes just that one out of its memory."""

    def rate(self, name: str, reliability: float | None, *, agent: str) -> None:
        """Set the reliability of the agent `name`, or with None go back to what its record has earned."""

    def configure(self, *, dispute_window: timedelta | float | str, agent: str) -> None:
        """Set how far apart two agents' reports may be and still count as a dispute, not as a change."""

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

    def rebuild(self) -> None:
        """Drop the views and replay them from the log. No model runs."""

    def verify(self) -> Verification:
        """Check the log, and compare the views with a replay of it."""

    def reembed(self, model: str | None = None) -> "Reembedded":
        """Change to another embedding model, by default ACCORD_EMBEDDING_MODEL. Recall keeps answering."""

    def close(self) -> None:
        """Stop any background work and close the connections."""

    def _restore(self, rows: Iterable[tuple[str, Any]]) -> "Imported":
        """Append the events of an exported log."""

    def export(self, file: "File") -> int:
        """Write the log as JSON Lines, to a new file or an open binary one. Returns the number of events."""
        from accord.transfer import files

        return files.export(self.events, file)

    def import_file(
        self, file: "File", *, agent: str | None = None, day_first: bool | None = None
    ) -> "Imported":
        """Restore an exported log, or add observations from JSON Lines, JSON, CSV, mem0 or an MCP memory."""
        from accord.transfer import files

        return files.import_file(self, file, agent, day_first)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LocalStore(Store):
    """A store that works on the database itself."""

    def __init__(
        self, log: Log, configuration: Configuration, consolidate_every: timedelta | None = None
    ) -> None:
        self.namespace = log.namespace
        self.records = Records(SqlRecordBackend(log, Projector(log, RECORDS).catch_up))
        self._log, self._configuration = log, configuration
        self._beliefs = Projector(log, BELIEFS)
        self._own_services = Services(log, configuration)
        self._scheduler: Scheduler | None = None
        if consolidate_every:
            from accord.consolidator import scheduler

            runner = self._services.runner
            self._scheduler = scheduler.Scheduler(
                log.database, lambda _: runner, consolidate_every, log.namespace, dedicated=True
            )
            atexit.register(self.close)

    def observe(self, text: str, **fields: Unpack[ObserveOptions]) -> Observation:
        row = checked(NewObservation, {"text": text, **fields})
        return observe(self._log, [row])[0]

    def observe_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Observation]:
        return observe(self._log, check_rows(rows))

    def consolidate(self, *, rejudge: bool = False) -> Report:
        if checked(Consolidation, {"rejudge": rejudge}).rejudge:
            return self._services.runner.rejudge(self._configuration.judge_version)
        return self._services.runner.consolidate()

    def recall(self, query: str, **options: Unpack[RecallOptions]) -> list[Memory]:
        from accord.projections.recall import recall

        request = checked(Query, {"query": query, **options})
        return recall(self._services.read_model(), request, self._configuration.settings.signals)

    def entity(self, name: str) -> Entity:
        from accord.projections.recall import recall_entity

        name = checked(Named, {"name": name}).name
        return recall_entity(self._services.read_model(), name)

    def memories(self, status: Status | Sequence[Status] | None = None, after: int = 0) -> Iterator[Memory]:
        request = checked(Listing, {"status": status, "after": after})
        return EvidenceLoader(self._beliefs).memories(request.status, request.after)

    def events(self, after: int = 0) -> Iterator[Event]:
        return chain.from_iterable(self._log.pages(checked(Listing, {"after": after}).after))

    def status(self) -> StoreStatus:
        return read_status(self._log, self._configuration.judge_version)

    def explain(self, id: str) -> Explanation:
        return EvidenceLoader(self._beliefs).explain(id)

    def conflicts(self) -> list[Dispute | Escalation]:
        contested = EvidenceLoader(self._beliefs).conflict_groups(contested=True)
        return [*self.records.escalations(), *open_disputes(contested)]

    def agents(self) -> list[Agent]:
        return rank_agents(EvidenceLoader(self._beliefs).timelines.trust, count_observations(self._log))

    def retract(self, id: str, *, agent: str, only_own: bool = False) -> Memory:
        return self._correct(agent, corrections.retract, id, agent if only_own else None)[0]

    def resolve(self, id: str, *, agent: str) -> Memory | Escalation:
        if names_escalation(id):
            return self.records.close_escalation(id, agent=agent)
        return self._correct(agent, corrections.resolve, id)[0]

    def merge(self, ids: Sequence[str], *, agent: str) -> Memory:
        return self._correct(agent, corrections.merge, checked(corrections.Merging, {"ids": ids}).ids)[0]

    def split(self, id: str, *, agent: str) -> list[Memory]:
        return self._correct(agent, corrections.split, id)

    def rate(self, name: str, reliability: float | None, *, agent: str) -> None:
        checked(corrections.Rating, {"name": name, "reliability": reliability})
        self._correct(agent, corrections.rate, name, reliability)

    def configure(self, *, dispute_window: timedelta | float | str, agent: str) -> None:
        window = checked(corrections.Configuring, {"dispute_window": dispute_window}).dispute_window
        self._correct(agent, corrections.configure, window)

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
        what = {"id": id, "observed_by": observed_by, "record": record, "everything": everything}
        parts = forget(self._beliefs, checked(Erasure, {"agent": agent, "only_own": only_own, **what}))
        self._services.refresh()
        try:
            # The names of records are keys in indexes, whose old copies only a rewrite clears.
            self._log.database.scrub(rewrite=bool(record or everything))
        finally:
            if any(part.rejudge for part in parts):
                self.consolidate()
        return sum(len(part.positions) for part in parts)

    def rebuild(self) -> None:
        for view in VIEWS:
            Projector(self._log, view).rebuild()
        self._services.refresh(unload=True)

    def verify(self) -> Verification:
        return verify(self._log, VIEWS)

    def reembed(self, model: str | None = None) -> "Reembedded":
        from accord.consolidator.embedding import reembed

        # The environment is read again, since one changes over by setting the variable and calling this.
        encoders = replace(self._configuration, settings=Settings()).encoders
        done = reembed(self._log, encoders.load(checked(_Reembed, {"model": model}).model))
        self._services.refresh()
        return done

    def close(self) -> None:
        atexit.unregister(self.close)
        self._stop()
        self._log.database.close()

    def _restore(self, rows: Iterable[tuple[str, Any]]) -> "Imported":
        from accord.transfer import logfile

        return logfile.restore(self._log, VIEWS, rows)

    @property
    def _services(self) -> Services:
        # A forked child has none of its parent's threads, so it cannot use their locks or their lease.
        if self._own_services.pid != os.getpid():
            self._own_services = Services(self._log, self._configuration)
        return self._own_services

    def _stop(self) -> None:
        if self._scheduler:
            self._scheduler.stop()
        self._services.runner.stop()

    def _correct(self, agent: str, plan: Callable[..., corrections.Plan], *arguments: object) -> list[Memory]:
        return corrections.correct(self._beliefs, agent, lambda loader: plan(loader, *arguments))
