"""Runs passes on a timer. The timer excludes nobody: the lease in the database does."""

import logging
from collections.abc import Callable
from contextvars import copy_context
from datetime import UTC, timedelta
from functools import partial

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from accord.consolidator.report import Report
from accord.consolidator.runner import Runner
from accord.memory.errors import describe
from accord.memory.times import now

logger = logging.getLogger("accord")

_LISTEN_SECONDS = 0.5


class Schedule:
    def __init__(self, runner: Runner, every: timedelta) -> None:
        self._runner = runner
        self._last_error: str | None = None
        # This executor runs jobs on the timer's own thread, so that passes never overlap.
        self._timer = BackgroundScheduler(
            executors={"default": DebugExecutor()},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
            timezone=UTC,
        )
        # The timer's thread reports progress to whoever listens on this one.
        add = partial(self._timer.add_job, copy_context().run, "interval")
        add([self._tick, lambda: True], seconds=every.total_seconds(), next_run_time=now())
        add([self._tick, runner.is_wanted], seconds=_LISTEN_SECONDS)
        self._timer.start()

    def stop(self) -> None:
        self._runner.stop()
        self._timer.shutdown()

    def _tick(self, due: Callable[[], bool]) -> None:
        try:
            if due() and (report := self._runner.scheduled_pass()):
                self._tell(report)
        except Exception as error:  # noqa: BLE001
            self._warn(describe(error))

    def _tell(self, report: Report) -> None:
        if report.observations:
            logger.info("%s", report)
        self._warn(report.error)

    def _warn(self, error: str | None) -> None:
        if error and error != self._last_error:
            logger.warning("consolidation failed and will be retried: %s", error)
        self._last_error = error
