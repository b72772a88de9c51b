"""Wires the layers together for one namespace in one process."""

import os
import threading
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

from accord.consolidator.runner import Runner
from accord.memory.log import Log

if TYPE_CHECKING:
    from accord.consolidator.passes import Passes
    from accord.consolidator.schedule import Schedule
    from accord.projections.follower import Follower
    from accord.projections.reader import Reader
    from accord.projections.recall import Recall

T = TypeVar("T")


def _made_once(make: Callable[["Parts"], T]) -> Callable[["Parts"], T]:
    @wraps(make)
    def get(self: "Parts") -> T:
        with self._lock:
            if make not in self._made:
                self._made[make] = make(self)
            made: T = self._made[make]
            return made

    return get


class Parts:
    """Each part is imported and made on first use, so a process that only observes pays for none."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.pid = os.getpid()
        self.runner = Runner(log, self.passes)
        self.schedule: Schedule | None = None
        self._made: dict[object, Any] = {}
        self._lock = threading.RLock()

    @_made_once
    def reader(self) -> "Reader":
        from accord.projections.reader import Reader

        return Reader(self.log)

    @_made_once
    def follower(self) -> "Follower":
        from accord.projections.follower import Follower
        from accord.projections.models.encoder import load_encoder

        return Follower(self.log, load_encoder)

    @_made_once
    def recall(self) -> "Recall":
        from accord.projections.recall import Recall

        return Recall(self.reader(), self.follower())

    @_made_once
    def passes(self) -> "Passes":
        from accord.consolidator.judge import Judge
        from accord.consolidator.passes import Passes

        return Passes(self.follower(), Judge())

    def drop_erased(self) -> None:
        """Take what was just forgotten out of this process's index, if it has one."""
        if (follower := self.follower()).nbytes:
            follower.catch_up()

    def unload(self) -> None:
        """Drop what this process has read from the views."""
        self.reader().release()
        self.follower().unload()

    def stop(self) -> None:
        schedule, self.schedule = self.schedule, None
        (schedule or self.runner).stop()


class Wired:
    """What the groups of a store's methods have in common."""

    _own_parts: Parts

    @property
    def _parts(self) -> Parts:
        # A forked child has none of its parent's threads, so it cannot use their locks or their lease.
        if self._own_parts.pid != os.getpid():
            self._own_parts = Parts(self._own_parts.log)
        return self._own_parts
