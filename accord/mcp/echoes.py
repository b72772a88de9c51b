"""Notices when an agent stores again what it was just given."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable

from accord.access import Caller
from accord.projections.belief.memories import RECALLED, Memory, Rival

_MOST = 100_000
_SECONDS = 3600


class Echoes:
    """Keeps hashes and ids, never text, so there is nothing here for `forget` to erase."""

    def __init__(self) -> None:
        self._given: OrderedDict[int, tuple[str, float]] = OrderedDict()
        self._lock = threading.Lock()

    def give(self, caller: Caller, memories: Iterable[Memory]) -> None:
        """Note that these memories were shown to the caller."""
        given = {
            _key(caller, one.text): (one.id, time.monotonic()) for hit in memories for one in _standing(hit)
        }
        with self._lock:
            for key, entry in given.items():
                self._given[key] = entry
                self._given.move_to_end(key)
            while len(self._given) > _MOST:
                self._given.popitem(last=False)

    def source(self, caller: Caller, text: str) -> str | None:
        """The id of the memory that `text` repeats."""
        id, given_at = self._given.get(_key(caller, text), (None, 0))
        return id if time.monotonic() - given_at < _SECONDS else None


def _standing(hit: Memory) -> list[Memory | Rival]:
    """A value that has ended and is observed again has come back. That is news, and no repetition."""
    shown: list[Memory | Rival] = [*hit.rivals, *hit.includes, hit]
    return [] if hit.record else [one for one in shown if one.status in RECALLED]


def _key(caller: Caller, text: str) -> int:
    from accord.projections.text.normal import normalise

    return hash((caller.store.namespace, caller.agent, normalise(text)))
