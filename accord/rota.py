"""Consolidates whichever namespaces have work, on a fixed number of threads."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, timedelta
from typing import Any

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import Row, and_, select

from accord.consolidator.report import Report
from accord.consolidator.tenure import LEASE
from accord.memory.errors import DatabaseError, describe
from accord.memory.leases import Leases
from accord.memory.schema import events, heads, passes
from accord.namespaces import Hosted, Namespaces
from accord.projections.backlog import BACKLOG, count_waiting
from accord.projections.projector import Projector

logger = logging.getLogger("accord")

WORKERS = 2
MOST_LEASES = 8
"""A lease is kept between passes, so that a busy namespace stays on the node that has its index."""
KEEP_SECONDS = 60
RETRY_SECONDS = 30

# The last event's time, since the head's own moves whenever a lease is taken.
_LAST = and_(events.c.namespace == heads.c.namespace, events.c.position == heads.c.position)
_HEADS = select(
    heads.c.namespace,
    heads.c.position,
    select(events.c.recorded_at).where(_LAST).scalar_subquery().label("recorded_at"),
    passes.c.finished_at,
    passes.c.seconds,
).select_from(heads.outerjoin(passes, heads.c.namespace == passes.c.namespace))
_LISTEN_SECONDS = 0.5


@dataclass
class _Turn:
    """How one namespace stands with this process."""

    done_through: int = 0
    not_before: float = 0
    job: Future[None] | None = None
    error: str | None = None

    @property
    def running(self) -> bool:
        return self.job is not None and not self.job.done()


class Rota:
    """Nodes share out the namespaces through their leases. One that finds no work loads no model."""

    def __init__(self, namespaces: Namespaces, every: timedelta, only: str | None = None) -> None:
        self._namespaces = namespaces
        self._heads = _HEADS if only is None else _HEADS.where(heads.c.namespace == only)
        self._turns: dict[str, _Turn] = {}
        self._held: dict[str, float] = {}
        """When each kept lease was last used."""
        self._last_error: str | None = None
        self._stopping = threading.Event()
        self._workers = ThreadPoolExecutor(WORKERS, "accord-pass")
        self._timer = BackgroundScheduler(
            executors={"default": DebugExecutor()},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
            timezone=UTC,
        )
        self._timer.add_job(self._tick, "interval", [self._look], seconds=every.total_seconds())
        self._timer.add_job(self._tick, "interval", [self._listen], seconds=_LISTEN_SECONDS)
        self._timer.start()

    def _look(self) -> None:
        """Queue a turn for each namespace whose log has grown."""
        with self._namespaces.database.read() as connection:
            rows = connection.execute(self._heads).all()
        for row in rows:
            turn = self._turns.setdefault(row.namespace, _Turn())
            if row.position > turn.done_through and not turn.running and time.monotonic() >= turn.not_before:
                turn.job = self._workers.submit(self._take_turn, row.namespace, row)

    def stop(self) -> None:
        self._stopping.set()
        self._timer.shutdown()
        self._namespaces.stop()
        self._workers.shutdown(cancel_futures=True)

    def _tick(self, job: Callable[[], None]) -> None:
        try:
            job()
            self._last_error = None
        except DatabaseError as error:
            self._last_error = _warn("every namespace", str(error), self._last_error)

    def _listen(self) -> None:
        """Answer those who wait on a lease that is kept here, and give up the idle ones."""
        for name, used in self._held.copy().items():
            turn, runner = self._turns[name], self._namespaces[name].runner
            if turn.running:
                continue
            if runner.is_wanted():
                turn.job = self._workers.submit(self._take_turn, name, None)
            elif time.monotonic() - used > KEEP_SECONDS:
                del self._held[name]
                turn.job = self._workers.submit(runner.hand_back)

    def _take_turn(self, name: str, head: Row[*tuple[Any, ...]] | None) -> None:
        if self._stopping.is_set():
            return
        turn, store = self._turns[name], self._namespaces[name]
        error = None
        try:
            if head is None or _has_work(store, head):
                if name not in self._held and _is_taken(store):
                    return
                report = self._pass(store)
                if report is None:
                    return
                error = report.error
                if report.observations:
                    logger.info("%r: %s", name, report)
        except Exception as failure:  # noqa: BLE001
            error = describe(failure)
        turn.error = _warn(repr(name), error, turn.error)
        if error:
            turn.not_before = time.monotonic() + RETRY_SECONDS
        elif head:
            turn.done_through = head.position

    def _pass(self, store: Hosted) -> Report | None:
        self._held.pop(store.namespace, None)
        report = store.runner.scheduled_pass()
        if report and len(self._held) < MOST_LEASES:
            self._held[store.namespace] = time.monotonic()
        else:
            store.runner.hand_back()
        return report


def _has_work(store: Hosted, head: Row[*tuple[Any, ...]]) -> bool:
    """Whether an observation waits, or anything was written after the last pass began."""
    if head.finished_at is None or head.recorded_at >= head.finished_at - timedelta(seconds=head.seconds):
        return True
    with Projector(store.log, BACKLOG).reading() as (connection, _):
        return count_waiting(store.log, connection) > 0


def _is_taken(store: Hosted) -> bool:
    with store.log.database.read() as connection:
        return Leases(store.log).current(connection, LEASE) is not None


def _warn(where: str, error: str | None, last: str | None) -> str | None:
    if error and error != last:
        logger.warning("consolidation of %s failed and will be retried: %s", where, error)
    return error
