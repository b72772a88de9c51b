"""One pass: embed what is new, judge it, and commit in batches."""

import time
from collections.abc import Sequence

from accord.consolidator.embedding import Embedder
from accord.consolidator.lease import AGENT, ConsolidationLease
from accord.consolidator.matching import Matcher, PairJudge, Unjudged
from accord.consolidator.reliability import ReliabilityUpdater
from accord.memory.events import Body
from accord.memory.progress import announce
from accord.projections.loader import EvidenceLoader
from accord.projections.projector import Projector
from accord.projections.read_model import ReadModel
from accord.projections.views.backlog import BACKLOG, count_waiting, waiting
from accord.projections.views.beliefs import BELIEFS
from accord.projections.views.counts import COUNTS

BATCH = 256
BATCH_SECONDS = 2.0


class ConsolidationPass:
    """Runs passes on one namespace, and keeps between them what makes the next one cheap."""

    def __init__(self, model: ReadModel, judge: PairJudge) -> None:
        self._model = model
        self._log = model.log
        self._judge = judge
        self._backlog, self._counts = Projector(self._log, BACKLOG), Projector(self._log, COUNTS)
        self._beliefs = Projector(self._log, BELIEFS)
        self._loader = EvidenceLoader(self._beliefs, 0)
        self._reliability = ReliabilityUpdater()

    def run(self, lease: ConsolidationLease) -> dict[int, Exception]:
        """Handle what the log holds now. Returns what a model failed on, which stays pending."""
        faults: dict[int, Exception] = {}
        embedder = Embedder(self._model, lease, faults)
        self._backlog.catch_up()
        self._counts.catch_up()
        through, total = self._backlog.revision(), count_waiting(self._log)
        embedder.retry_failed()
        self._judge.start_pass()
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
        self._rate(lease, judged_any=done > len(faults))
        return faults

    def _judge_batch(self, lease: ConsolidationLease, batch: list[int], faults: dict[int, Exception]) -> int:
        """Judge outside any transaction, then commit. Returns how many observations were handled."""
        revision = self._beliefs.revision()
        self._model.catch_up()
        # It runs ahead of the log until the commit, so it is kept only if that succeeds.
        loader, self._loader = self._loader.renewed(revision), EvidenceLoader(self._beliefs, 0)
        loader.load(batch)
        matcher = Matcher(self._model, loader, self._judge)

        decisions, handled = [], 0
        deadline = time.monotonic() + BATCH_SECONDS
        while handled < len(batch) and (not handled or time.monotonic() < deadline):
            lease.raise_if_stopping()
            position = batch[handled]
            handled += 1
            try:
                if position not in faults and (observation := loader.evidence.observations.get(position)):
                    decisions.append(matcher.place(observation))
            except Unjudged as error:
                faults[position] = error

        if (committed := self._commit(lease, revision, decisions)) is None:
            return 0
        loader.revision = committed
        self._loader = loader
        return handled

    def _rate(self, lease: ConsolidationLease, *, judged_any: bool) -> None:
        loader = self._loader = self._loader.renewed(self._beliefs.revision())
        if rated := self._reliability(loader, judged_any=judged_any):
            # If a correction gets in first, the next pass fits again.
            self._commit(lease, loader.revision, [rated])

    def _commit(self, lease: ConsolidationLease, revision: int, decisions: Sequence[Body]) -> int | None:
        """Append, unless someone has changed what was judged since `revision`. Returns the new one."""
        with lease.writing() as connection:
            if self._beliefs.catch_up_within(connection).revision != revision:
                return None
            self._log.append(connection, [decision.by(AGENT) for decision in decisions])
            self._backlog.catch_up_within(connection)
            return self._beliefs.catch_up_within(connection).revision
