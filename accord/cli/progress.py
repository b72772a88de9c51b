"""Progress bars on standard error, if that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from accord.memory.progress import listening

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class ProgressBars:
    """The bars appear with the first long task, and are cleared before any output."""

    def __init__(self) -> None:
        self._progress: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def update(self, task: str, done: int, total: int | None) -> None:
        if done == total:
            if self._progress and task in self._tasks:
                self._progress.remove_task(self._tasks.pop(task))
            if not self._tasks:
                self.clear()
            return
        progress = self._progress or self._start()
        if task not in self._tasks:
            self._tasks[task] = progress.add_task(task, total=total)
        progress.update(self._tasks[task], completed=done, total=total)

    def clear(self) -> None:
        if self._progress:
            self._progress.stop()
        self._progress, self._tasks = None, {}

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        self._progress = Progress(
            *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._progress.start()
        return self._progress


bars = ProgressBars()


@contextmanager
def showing_progress() -> Iterator[None]:
    try:
        with listening(bars.update) if sys.stderr.isatty() else nullcontext():
            yield
    finally:
        bars.clear()
