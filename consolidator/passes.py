"""One pass: embed what is new, judge it, and commit in batches."""

import time
from collections.abc import Sequence

from accord.consolidator.embedding import Embedding
from accord.consolidator.judge import Judge
from accord.consolidator.placing import Placing, Unjudged
from accord.consolidator.rating import Refit
from accord.consolidator.tenure import AGENT, Tenure
from accord.memory.events import Body
from accord.memory.progress import announce
from accord.projections.backlog import BACKLOG, count_waiting, waiting
from accord.projections.belief.ledger import Ledger
from accord.projections.belief.view import BELIEFS
from accord.projections.follower import Follower
from accord.projections.projector import Projector
from accord.projections.tallies import TALLIES

BATCH = 256
BATCH_SECONDS = 2.0


class Passes:
    """Runs passes on one namespace, and keeps between them what makes the next one cheap."""

    def __init__(self, follower: Follower, judge: Judge) -> None:
        self._follower = follower
        self._log = follower.log
        self._judge = judge
        self._backlog = Projector(self._log, BACKLOG)
        self._beliefs = Projector(self._log, BELIEFS)
        self._ledger = Ledger(self._beliefs, 0)
        self._refit = Refit()

    def run(self, tenure: Tenure) -> dict[int, Exception]:
        """Handle what the log holds now. Returns what a model failed on, which stays pending."""
        faults: dict[int, Exception] = {}
        embedding = Embedding(self._follower, tenure, faults)
        with self._backlog.reading() as (connection, checkpoint):
            total = count_waiting(self._log, connection)
        embedding.retry_failed()
        self._judge.start_pass()
        done = after = 0
        while True:
            # Between batches too, so that a long pass does not keep new notes from being found by meaning.
            embedding.catch_up()
            with self._backlog.reading() as (connection, _):
                batch = waiting(self._log, connection, after, checkpoint.position, BATCH)
            if not batch:
                break
            announce("Judging", min(done, total - 1), total)
            handled = self._judge_batch(tenure, batch, faults)
            done += handled
            after = batch[handled - 1] if handled else after
        if total:
            announce("Judging", total, total)
        # So that `status` has little to count.
        Projector(self._log, TALLIES).catch_up()
        self._rate(tenure, judged_any=done > len(faults))
        return faults

    def _judge_batch(self, tenure: Tenure, batch: list[int], faults: dict[int, Exception]) -> int:
        """Read, think, then commit. Returns how much of the batch is dealt with."""
        revision = self._beliefs.catch_up().revision
        self._follower.catch_up()
        # It runs ahead of the log until the commit, so it is kept only if that succeeds.
        ledger, self._ledger = self._ledger.renewed(revision), Ledger(self._beliefs, 0)
        ledger.load(batch)
        placing = Placing(self._follower, ledger, self._judge)

        decisions, handled = [], 0
        deadline = time.monotonic() + BATCH_SECONDS
        while handled < len(batch) and (not handled or time.monotonic() < deadline):
            tenure.go_on()
            position = batch[handled]
            handled += 1
            try:
                if position not in faults and (seen := ledger.evidence.observations.get(position)):
                    decisions.append(placing.place(seen))
            except Unjudged as error:
                faults[position] = error
            except KeyError:
                # Something that was being compared has been forgotten, and has left the index.
                if self._beliefs.catch_up().revision == revision:
                    raise
                return 0

        if (committed := self._commit(tenure, revision, decisions)) is None:
            return 0
        ledger.revision = committed
        self._ledger = ledger
        return handled

    def _rate(self, tenure: Tenure, *, judged_any: bool) -> None:
        ledger = self._ledger = self._ledger.renewed(self._beliefs.catch_up().revision)
        if rated := self._refit(ledger, judged_any=judged_any):
            # If a correction gets in first, the next pass fits again.
            self._commit(tenure, ledger.revision, [rated])

    def _commit(self, tenure: Tenure, revision: int, decisions: Sequence[Body]) -> int | None:
        """Append, unless someone has changed what was judged since `revision`. Returns the new one."""
        with tenure.writing() as connection:
            if self._beliefs.catch_up_within(connection).revision != revision:
                return None
            self._log.append(connection, [decision.by(AGENT) for decision in decisions])
            self._backlog.catch_up_within(connection)
            return self._beliefs.catch_up_within(connection).revision
