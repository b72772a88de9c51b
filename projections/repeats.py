"""Finds the exact repeats of a note among the observations that the judge has not reached."""

from collections import defaultdict
from collections.abc import Hashable

from accord.memory.observations import Observation
from accord.projections.follower import Follower
from accord.projections.text import normalise


def wording(seen: Observation) -> Hashable:
    return normalise(seen.text), seen.claim


class Repeats:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._positions: dict[int, list[int]] = defaultdict(list)
        self._read = 0
        follower.on_unload.append(self._clear)

    def of(self, words: Hashable, judged_through: int) -> list[Observation]:
        """Hold the follower's lock."""
        index = self._follower.index
        if self._read <= judged_through:
            self._positions.clear()
        for position in index.after(max(self._read, judged_through)):
            self._positions[hash(wording(index[position]))].append(position)
            self._read = position
        alike = (index[position] for position in self._positions.get(hash(words), ()) if position in index)
        return [seen for seen in alike if wording(seen) == words]

    def _clear(self) -> None:
        self._positions.clear()
        self._read = 0
