"""Decides whether this process may run a pass, runs it, and records how it went."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from accord.consolidator.lease import ConsolidationLease, Health, Stopped, read_health, request_pass
from accord.consolidator.version import older_judges, require_no_newer_judge
from accord.memory.db.schema import events, not_observed
from accord.memory.errors import ConsolidationFailed, DatabaseError, LeaseHeld, LeaseLost, describe
from accord.memory.events import Consolidated
from accord.memory.log import Log
from accord.memory.progress import announce

if TYPE_CHECKING:
    from accord.consolidator.passes import ConsolidationPass

_POLL_SECONDS = 0.2
_WAITING = "Waiting for the consolidator that holds the lease"


@dataclass(frozen=True)
class Report:
    observations: int
    """How many were judged."""
    merged: int
    """Of those, how many said what another had said."""
    details: int
    """How many added detail to another, or were part of a fuller one."""
    conflicts: int
    """How many contradicted another."""
    seconds: float
    error: str | None = None
    """Why some observations are still pending, if a model failed on them."""

    def __str__(self) -> str:
        return (
            f"Consolidated {self.observations:,} in {self.seconds:.1f} s: {self.merged:,} merged, "
            f"{self.details:,} linked as detail, {self.conflicts:,} in conflict."
        )


class Runner:
    def __init__(self, log: Log, passes: Callable[[], "ConsolidationPass"]) -> None:
        """`passes` is first called once the lease is held, so that only the holder loads models."""
        self._log = log
        self._passes = passes
        self._lease: ConsolidationLease | None = None
        self._turn = threading.Lock()
        self._stopping = threading.Event()

    def consolidate(self) -> Report:
        """Catch up with the log, here or by waiting for whoever holds the lease."""
        began, head = time.monotonic(), self._log.read_head()
        return self._report(head, began, self._await_pass(rejudge=False))

    def rejudge(self, version: str) -> Report:
        """Also replace the decisions of judges before `version`, in many passes so that others get a turn."""
        began, head = time.monotonic(), self._log.read_head()
        require_no_newer_judge(self._log, version)
        remaining = older_judges(self._log, version)
        while True:
            health = self._await_pass(rejudge=True)
            before, remaining = remaining, older_judges(self._log, version)
            if not remaining:
                return self._report(head, began, health)
            if remaining == before:
                raise ConsolidationFailed(
                    f"the process that holds the lease does not have judge {version}; upgrade or stop it"
                )

    def scheduled_pass(self) -> Report | None:
        """Run a pass and keep the lease. None if another holds it, or the store is closing."""
        began, head = time.monotonic(), self._log.read_head()
        with suppress(Stopped):
            if health := self._try_pass(keep_lease=True):
                return self._report(head, began, health)
        return None

    def is_wanted(self) -> bool:
        """Whether someone waits for a pass that only this process can run."""
        return self._lease is not None and (health := self._health()).requested > health.served

    def stop(self) -> None:
        """End a running pass at its next observation, and give up the lease."""
        self._stopping.set()
        self.release()

    def release(self) -> None:
        """Give up a lease that was kept between passes."""
        with self._turn:
            self._release()

    def _await_pass(self, *, rejudge: bool) -> Health:
        ticket = None
        try:
            while (
                health := self._served(ticket)
                or self._try_pass(keep_lease=False, rejudge=rejudge, ticket=ticket)
            ) is None:
                ticket = ticket or request_pass(self._log, rejudge=rejudge)
                announce(_WAITING, 0, None)
                if self._stopping.wait(_POLL_SECONDS):
                    raise Stopped
        except Stopped:
            raise ConsolidationFailed("the store was closed during the pass; its progress is kept") from None
        if ticket:
            announce(_WAITING, 1, 1)
        if health.aborted:
            raise ConsolidationFailed(f"the pass failed in the process that holds the lease: {health.error}")
        return health

    def _served(self, ticket: int | None) -> Health | None:
        return health if ticket and (health := self._health()).served >= ticket else None

    def _report(self, after: int, began: float, health: Health) -> Report:
        """It is read back from the log, since the pass may have run in another process."""
        count: Counter[str] = Counter()
        for page in self._log.pages(after, not_observed, events.c.type == Consolidated.type):
            for decision in map(Consolidated.of, page):
                found = {comparison.verdict.relation for comparison in decision.comparisons}
                count.update({"all", *found - {"same"}})
                count["same"] += decision.twin is not None
        counts = count["all"], count["same"], count["detail"], count["conflict"]
        return Report(*counts, time.monotonic() - began, health.error)

    def _try_pass(
        self, *, keep_lease: bool, rejudge: bool = False, ticket: int | None = None
    ) -> Health | None:
        with self._turn:
            if self._stopping.is_set():
                raise Stopped
            keep_lease = keep_lease or self._lease is not None
            try:
                self._lease = self._lease or ConsolidationLease(self._log, self._stopping)
                # The last holder may have served the ticket just before it let go.
                if not self._served(ticket):
                    self._run(self._lease, rejudge)
            except (LeaseHeld, LeaseLost):
                self._release()
                return None
            except BaseException:
                # Another process may do better.
                self._release()
                raise
            health = self._health()
            if not keep_lease:
                self._release()
            return health

    def _run(self, lease: ConsolidationLease, rejudge: bool) -> None:
        began, health = time.monotonic(), self._health()
        requested = health.requested
        try:
            faults = self._passes().run(lease, rejudge=rejudge or health.rejudge > health.served)
        except Exception as error:
            # Where even this cannot be written, the first error is the one to report.
            with suppress(DatabaseError, LeaseLost):
                lease.record_pass(requested, time.monotonic() - began, describe(error), aborted=True)
            raise
        lease.record_pass(requested, time.monotonic() - began, _summary(faults))

    def _release(self) -> None:
        lease, self._lease = self._lease, None
        # Out of the database's reach, the lease runs out by itself.
        with suppress(DatabaseError):
            if lease:
                lease.release()

    def _health(self) -> Health:
        with self._log.database.read() as connection:
            return read_health(self._log, connection)


def _summary(faults: dict[int, Exception]) -> str | None:
    if not faults:
        return None
    position, error = next(iter(faults.items()))
    return (
        f"a model failed on {len(faults)} observation(s), which the next pass tries again; "
        f"at position {position}: {describe(error)}"
    )
