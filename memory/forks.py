"""Makes it safe to fork a process that uses Accord.

A child that inherits an open SQLite connection believes in file locks that it does not hold, one that
inherits a PostgreSQL connection talks over its parent, and one forked in the middle of a model's run finds
its locks taken for good. So a fork waits for such work and closes every connection first. Both processes then
reconnect on demand.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar
from weakref import WeakSet

T = TypeVar("T")


class _Connected(Protocol):
    def disconnect(self) -> None: ...


class _Gate:
    """Work that a fork must wait for goes in a `with gate:` block."""

    def __init__(self) -> None:
        self._connected: WeakSet[_Connected] = WeakSet()
        self._hooked = False
        self.reset()

    def reset(self) -> None:
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._depths: dict[int, int] = {}
        self._forks = 0

    def watch(self, connected: _Connected) -> None:
        """The first call installs the fork hooks, so that importing Accord changes nothing in a process."""
        with self._lock:
            self._connected.add(connected)
            if not self._hooked and hasattr(os, "register_at_fork"):
                os.register_at_fork(before=self.shut, after_in_parent=self.reopen, after_in_child=self.reset)
                self._hooked = True

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with self._lock:
            while self._forks and thread not in self._depths:
                self._changed.wait()
            self._depths[thread] = self._depths.get(thread, 0) + 1

    def __exit__(self, *_: object) -> None:
        thread = threading.get_ident()
        with self._lock:
            if (depth := self._depths.pop(thread, 0)) > 1:
                self._depths[thread] = depth - 1
            elif self._forks:
                self._changed.notify_all()

    def shut(self) -> None:
        with self._lock:
            self._forks += 1
            self._changed.wait_for(lambda: self._depths.keys() <= {threading.get_ident()})
            for connected in self._connected:
                connected.disconnect()

    def reopen(self) -> None:
        with self._lock:
            self._forks -= 1
            self._changed.notify_all()


gate = _Gate()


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
