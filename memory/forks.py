"""Keeps database connections out of forked children.

A child that inherits an open SQLite connection believes in file locks that it does not hold, and one that
inherits a PostgreSQL connection talks over its parent. So a fork waits for the transactions in progress and
closes every connection first; both processes then reconnect on demand. Transactions must not nest.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakSet

from sqlalchemy import Engine


class _Gate:
    def __init__(self) -> None:
        self.engines: WeakSet[Engine] = WeakSet()
        self.reset()

    def reset(self) -> None:
        self._door = threading.Lock()
        self._changed = threading.Condition()
        self._inside = 0

    @contextmanager
    def using(self, engine: Engine) -> Iterator[None]:
        with self._door, self._changed:
            self.engines.add(engine)
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                self._changed.notify()

    def shut(self) -> None:
        self._door.acquire()
        with self._changed:
            self._changed.wait_for(lambda: not self._inside)
        for engine in self.engines:
            engine.dispose()

    def reopen(self) -> None:
        self._door.release()


gate = _Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=gate.shut, after_in_parent=gate.reopen, after_in_child=gate.reset)
