"""Runs passes in the background. It excludes nobody: each namespace's lease in the database does."""

import concurrent.futures.thread  # noqa: F401
import logging
import os
import threading
import time
from collections.abc import Callable
from contextvars import Context, copy_context
from dataclasses import dataclass
from datetime import UTC, timedelta
from functools import partial
from typing import Any
from weakref import WeakSet

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import Row, and_, select

from accord.consolidator.lease import LEASE
from accord.consolidator.runner import Report, Runner
from accord.memory.db.database import Database
from accord.memory.db.schema import events, heads, passes
from accord.memory.errors import DatabaseError, describe
from accord.memory.leases import Leases
from accord.memory.log import Log
from accord.memory.times import now
from accord.projections.views.backlog import count_waiting

WORKERS = 2
MOST_LEASES = 8
"""A lease is kept between passes, so that a busy namespace stays on the node that has its index."""
KEEP_SECONDS = 60
RETRY_SECONDS = 30
_LISTEN_SECONDS = 0.5

logger = logging.getLogger("accord")
# A poll that is skipped because the last one still runs is no cause for APScheduler's warning.
_timer_logger = logging.getLogger("accord.timer")
_timer_logger.setLevel(logging.ERROR)

Head = Row[*tuple[Any, ...]]
# The last event's time, since the head's own moves whenever a lease is taken.
_LAST = and_(events.c.namespace == heads.c.namespace, events.c.position == heads.c.position)
_HEADS = select(
    heads.c.namespace,
    heads.c.position,
    select(events.c.recorded_at).where(_LAST).scalar_subquery().label("recorded_at"),
    passes.c.finished_at,
    passes.c.seconds,
).select_from(heads.outerjoin(passes, heads.c.namespace == passes.c.namespace))


@dataclass
class _Progress:
    """How far this process has got with one namespace."""

    runner: Runner
    done_through: int = 0
    not_before: float = 0
    busy: bool = False


class Scheduler:
    """Consolidates whichever namespaces have work, or `only` one. One that finds none loads no model.

    A `dedicated` scheduler runs a pass on its namespace at once and at every interval, and keeps the lease.
    """

    def __init__(
        self,
        database: Database,
        runner_of: Callable[[str], Runner],
        every: timedelta,
        only: str | None = None,
        *,
        dedicated: bool = False,
    ) -> None:
        self._database, self._runner_of = database, runner_of
        self._only, self._dedicated = only, dedicated
        self._namespaces: dict[str, _Progress] = {}
        self._leases_used_at: dict[str, float] = {}
        self._errors: dict[str | None, str | None] = {}
        self._context = copy_context() if dedicated else Context()  # Progress goes to whoever listens here.
        self._pid, self._lock, self._stopped = os.getpid(), threading.Lock(), False
        self._jobs = BackgroundScheduler(
            executors={
                "default": ThreadPoolExecutor(1, {"thread_name_prefix": "accord-poll"}),
                "passes": ThreadPoolExecutor(1 if only else WORKERS, {"thread_name_prefix": "accord-pass"}),
            },
            job_defaults={"coalesce": True, "misfire_grace_time": None},
            timezone=UTC,
            logger=_timer_logger,
        )
        first = now() if dedicated else now() + every
        self._jobs.add_job(
            self._poll, "interval", [self._look], seconds=every.total_seconds(), next_run_time=first
        )
        self._jobs.add_job(self._poll, "interval", [self._listen], seconds=_LISTEN_SECONDS)
        self._jobs.start()
        _running.add(self)

    def stop(self) -> None:
        """End the running passes and release their leases. In a forked child it does nothing."""
        if self._pid != os.getpid():
            return
        with self._lock:
            if self._stopped:
                return
            self._stopped = True
        self._jobs.remove_all_jobs()
        for progress in self._namespaces.values():
            progress.runner.stop()
        self._jobs.shutdown()

    def _poll(self, job: Callable[[], None]) -> None:
        try:
            job()
            self._report(None, None)
        except DatabaseError as error:
            self._report(None, str(error))

    def _look(self) -> None:
        """Queue a pass for each namespace whose log has grown."""
        if self._dedicated and self._only:
            self._queue(self._only, self._consolidate)
            return
        with self._database.read() as connection:
            rows = connection.execute(
                _HEADS.where(heads.c.namespace == self._only) if self._only else _HEADS
            ).all()
        for head in rows:
            known = self._namespaces.get(head.namespace)
            if not known or (head.position > known.done_through and time.monotonic() >= known.not_before):
                self._queue(head.namespace, partial(self._consolidate, head=head))

    def _listen(self) -> None:
        """Answer those who wait on a lease that is kept here, and release the idle leases."""
        for name, used_at in self._leases_used_at.copy().items():
            if self._namespaces[name].runner.is_wanted():
                self._queue(name, self._consolidate)
            elif not self._dedicated and time.monotonic() - used_at > KEEP_SECONDS:
                self._queue(name, self._release)

    def _queue(self, name: str, job: Callable[[str], None]) -> None:
        """A namespace has one job at a time. The next poll makes up for one that is turned away."""

        def run() -> None:
            try:
                if not self._stopped:
                    self._context.copy().run(job, name)
            finally:
                progress.busy = False

        with self._lock:
            if self._stopped:
                return
            progress = self._namespaces.setdefault(name, _Progress(self._runner_of(name)))
            if not progress.busy:
                progress.busy = True
                self._jobs.add_job(run, executor="passes")

    def _consolidate(self, name: str, head: Head | None = None) -> None:
        progress, log, error = self._namespaces[name], Log(self._database, name), None
        try:
            if head is None or _has_work(log, head):
                if (name not in self._leases_used_at and _is_leased(log)) or not (
                    report := self._run_pass(name)
                ):
                    return
                error = report.error
                if report.observations:
                    logger.info(*(("%s", report) if self._dedicated else ("%r: %s", name, report)))
        except Exception as failure:  # noqa: BLE001
            error = describe(failure)
        self._report(name, error)
        if error:
            progress.not_before = time.monotonic() + RETRY_SECONDS
        elif head:
            progress.done_through = head.position

    def _run_pass(self, name: str) -> Report | None:
        self._leases_used_at.pop(name, None)
        report = self._namespaces[name].runner.scheduled_pass()
        if report and len(self._leases_used_at) < MOST_LEASES:
            self._leases_used_at[name] = time.monotonic()
        else:
            self._release(name)
        return report

    def _release(self, name: str) -> None:
        self._leases_used_at.pop(name, None)
        self._namespaces[name].runner.release()

    def _report(self, name: str | None, error: str | None) -> None:
        """Log an error unless it repeats the last one. Without a name, it is a poll's."""
        if error and error != self._errors.get(name):
            where = "" if self._dedicated else f" of {name!r}" if name else " of every namespace"
            logger.warning("consolidation%s failed and will be retried: %s", where, error)
        self._errors[name] = error


def _has_work(log: Log, head: Head) -> bool:
    """Whether anything was written after the last pass began, or an observation waits."""
    if head.finished_at is None or head.recorded_at >= head.finished_at - timedelta(seconds=head.seconds):
        return True
    return count_waiting(log) > 0


def _is_leased(log: Log) -> bool:
    with log.database.read() as connection:
        return Leases(log).current(connection, LEASE) is not None


def _stop_all() -> None:
    for scheduler in list(_running):
        scheduler.stop()


_running: WeakSet[Scheduler] = WeakSet()
# Python waits for a pool's threads before it calls `atexit`, so an exit would wait for a whole pass.
# Hooks run last to first, so the pools' own has to be there already: hence the import at the top.
threading._register_atexit(_stop_all)  # type: ignore[attr-defined]
