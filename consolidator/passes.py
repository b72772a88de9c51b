"""One pass: embed what is new, judge it, and commit in batches."""

import time
from collections.abc import Callable, Sequence

from accord.consolidator.embedding import Embedder
from accord.consolidator.lease import AGENT, ConsolidationLease
from accord.consolidator.matching import Matcher, PairJudge, Unjudged
from accord.consolidator.rejudging import Rejudging, resolved_statements
from accord.consolidator.reliability import ReliabilityUpdater
from accord.consolidator.version import older_judges, require_no_newer_judge
from accord.memory.events import Body
from accord.memory.progress import announce
from accord.projections.loader import EvidenceLoader, PrefixLoader
from accord.projections.projector import Projector
from accord.projections.read_model import ReadModel
from accord.projections.views.backlog import BACKLOG, count_waiting, waiting
from accord.projections.views.beliefs import BELIEFS
from accord.projections.views.counts import COUNTS
from accord.projections.views.judges import JUDGES

BATCH = 256
BATCH_SECONDS = 2.0
REJUDGE_SECONDS = 10.0
"""How long one pass rejudges before new observations get their turn."""


class ConsolidationPass:
    """Runs passes on one namespace, and keeps between them what makes the next one cheap."""

    def __init__(self, model: ReadModel, judge: PairJudge) -> None:
        self._model = model
        self._log = model.log
        self._judge = judge
        self._backlog, self._counts = Projector(self._log, BACKLOG), Projector(self._log, COUNTS)
        self._beliefs, self._judges = Projector(self._log, BELIEFS), Projector(self._log, JUDGES)
        self._loader = EvidenceLoader(self._beliefs, 0)
        self._reliability = ReliabilityUpdater()

    def run(self, lease: ConsolidationLease, *, rejudge: bool = False) -> dict[int, Exception]:
        """Handle what the log holds now. Returns what a model failed on, which stays pending."""
        faults: dict[int, Exception] = {}
        embedder = Embedder(self._model, lease, faults)
        for projector in (self._backlog, self._counts, self._judges):
            projector.catch_up()
        embedder.retry_failed()
        self._judge.start_pass()
        rejudged_all = rejudge and self._rejudge(lease, embedder, faults)
        through, total = self._backlog.revision(), count_waiting(self._log)
        done = after = 0
        while True:
            # Between batches too, so that a long pass does not keep new notes from being found by meaning.
            embedder.catch_up()
            with self._backlog.reading() as (connection, _):
                batch = waiting(self._log, connection, after, through, BATCH)
            if not batch:
                break
            announce("Judging", min(done, total - 1), total)
            handled = self._judge_batch(lease, batch, faults)
            done += handled
            after = batch[handled - 1] if handled else after
        if total:
            announce("Judging", total, total)
        # So that `status` has little to count.
        self._counts.catch_up()
        self._rate(lease, judged_any=done > len(faults), force=rejudged_all)
        return faults

    def _judge_batch(self, lease: ConsolidationLease, batch: list[int], faults: dict[int, Exception]) -> int:
        """Judge outside any transaction, then commit. Returns how many observations were handled."""
        revision = self._beliefs.revision()
        self._model.catch_up()
        # It runs ahead of the log until the commit, so it is kept only if that succeeds.
        loader, self._loader = self._loader.renewed(revision), EvidenceLoader(self._beliefs, 0)
        decisions, handled = self._decide(lease, loader, batch, faults)
        if (committed := self._commit(lease, revision, decisions)) is None:
            return 0
        loader.revision = committed
        self._loader = loader
        return handled

    def _rejudge(self, lease: ConsolidationLease, embedder: Embedder, faults: dict[int, Exception]) -> bool:
        """Replace older judges' decisions for a while. Returns whether it has replaced the last.

        A batch's old decisions end in the transaction that appends its new ones, so nothing turns pending.
        """
        version, loader, resolved = self._judge.version, None, {}
        require_no_newer_judge(self._log, version)
        first = min(older_judges(self._log, version).values(), default=None)
        deadline = time.monotonic() + REJUDGE_SECONDS
        while first:
            embedder.catch_up()
            present = EvidenceLoader(self._beliefs)
            self._model.catch_up()
            announce("Judging again", first - 1, present.judged_through)
            if not (loader and loader.is_usable(present.revision)):
                loader = PrefixLoader(self._beliefs, present.revision, first)
                resolved = resolved_statements(present)
            placed = present.placed_from(first, BATCH + 1)
            batch = placed[:BATCH]
            plan = Rejudging(present, batch, resolved)
            decisions, handled = self._decide(lease, loader, batch, faults, plan.prepare)
            following = placed[handled] if handled < len(placed) else None
            event = plan.event(version, batch[:handled], faults, following)
            # If a correction got in first, the revision has moved and the batch is done again.
            if committed := self._commit(lease, present.revision, [event, *decisions]):
                if following is None:
                    announce("Judging again", present.judged_through, present.judged_through)
                    return True
                loader.revision = committed
                loader.end = first = following
                if time.monotonic() > deadline:
                    break
        return False

    def _decide(
        self,
        lease: ConsolidationLease,
        loader: EvidenceLoader,
        batch: list[int],
        faults: dict[int, Exception],
        prepare: Callable[[EvidenceLoader, int], None] | None = None,
    ) -> tuple[list[Body], int]:
        """Judge as much of a batch as time allows. Returns the decisions, and how many were handled."""
        loader.load(batch)
        matcher = Matcher(self._model, loader, self._judge)
        decisions: list[Body] = []
        handled = 0
        deadline = time.monotonic() + BATCH_SECONDS
        while handled < len(batch) and (not handled or time.monotonic() < deadline):
            lease.raise_if_stopping()
            position = batch[handled]
            handled += 1
            try:
                if position not in faults and (observation := loader.evidence.observations.get(position)):
                    if prepare:
                        prepare(loader, position)
                    decisions.append(matcher.place(observation))
            except Unjudged as error:
                faults[position] = error
        return decisions, handled

    def _rate(self, lease: ConsolidationLease, *, judged_any: bool, force: bool) -> None:
        loader = self._loader = self._loader.renewed(self._beliefs.revision())
        if rated := self._reliability(loader, judged_any=judged_any, force=force):
            # If a correction gets in first, the next pass fits again.
            self._commit(lease, loader.revision, [rated])

    def _commit(self, lease: ConsolidationLease, revision: int, decisions: Sequence[Body]) -> int | None:
        """Append, unless someone has changed what was judged since `revision`. Returns the new one."""
        with lease.writing() as connection:
            if self._beliefs.catch_up_within(connection).revision != revision:
                return None
            self._log.append(connection, [decision.by(AGENT) for decision in decisions])
            self._backlog.catch_up_within(connection)
            self._judges.catch_up_within(connection)
            return self._beliefs.catch_up_within(connection).revision
