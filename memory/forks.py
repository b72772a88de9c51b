"""Makes it safe to fork a process that uses Accord.

A child that inherits an open SQLite connection believes in file locks that it does not hold, one that
inherits a PostgreSQL connection talks over its parent, and one forked in the middle of a model's run finds
its locks taken for good. So a fork waits for such work and closes every connection first. Both processes then
reconnect on demand.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from sqlalchemy import Engine

T = TypeVar("T")


class _Gate:
    def __init__(self) -> None:
        self._engines: WeakSet[Engine] = WeakSet()
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._inside: set[int] = set()
        self._forks = 0

    @contextmanager
    def busy(self, engine: Engine | None = None) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            if outermost := thread not in self._inside:
                self._changed.wait_for(lambda: not self._forks)
                self._inside.add(thread)
            if engine:
                self._engines.add(engine)
        try:
            yield
        finally:
            if outermost:
                with self._changed:
                    self._inside.discard(thread)
                    self._changed.notify_all()

    def shut(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: self._inside <= {threading.get_ident()})
            for engine in self._engines:
                engine.dispose()

    def reopen(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


gate = _Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=gate.shut, after_in_parent=gate.reopen, after_in_child=gate.reset)


class cached_property(Generic[T]):
    """Python 3.11's own has one lock for all instances, which threads queue on and a fork can copy taken."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
