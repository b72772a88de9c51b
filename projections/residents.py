"""Keeps a process's search indexes within a memory budget, by evicting the least recently used."""

import os
from itertools import count
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from accord.memory.errors import InvalidInput

if TYPE_CHECKING:
    from accord.projections.follower import Follower

DEFAULT_MEGABYTES = 1024

# No lock, which a fork could copy while held: each step on these is atomic.
_followers: WeakValueDictionary[int, "Follower"] = WeakValueDictionary()
_clock = count()


def budget() -> float:
    """In bytes."""
    setting = os.environ.get("ACCORD_INDEX_MB") or str(DEFAULT_MEGABYTES)
    if not setting.replace(".", "", 1).isdecimal():
        raise InvalidInput(f"ACCORD_INDEX_MB is {setting!r}; set it to a number of megabytes, such as 512")
    return float(setting) * 2**20


def use(follower: "Follower", nbytes: int) -> None:
    """Note a use. If the index has grown, evict others: never this one, nor one that a thread is reading."""
    allowed = budget()
    _followers[id(follower)] = follower
    grown = nbytes > follower.nbytes
    follower.last_used, follower.nbytes = next(_clock), nbytes
    if not grown:
        return
    resident = [other for reference in _followers.valuerefs() if (other := reference()) and other.nbytes]
    excess = sum(other.nbytes for other in resident) - allowed
    for other in sorted(resident, key=lambda other: other.last_used):
        if excess > 0 and other is not follower and other.lock.acquire(blocking=False):
            try:
                excess -= other.nbytes
                other.unload()
            finally:
                other.lock.release()
