"""Arrays that grow, and picking the best entries of one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]

_STRIDE = 31


class Column:
    """An array with room to append to. `values` is the filled part, and may be written in place."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room: NDArray[Any] = np.empty((0, *width), dtype)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, items: ArrayLike) -> None:
        new = np.asarray(items, self._room.dtype)
        start, end = len(self), len(self) + len(new)
        if end > len(self._room):
            self._room = np.empty((end + end // 2, *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.values
        self._room[start:end] = new
        self.values = self._room[:end]


def largest(scores: NDArray[Any], count: int, above: float) -> Rows:
    """Where the `count` largest scores over `above` are, in no order. Among equals the later wins."""
    found = np.empty(0, np.intp)
    sample, share = scores[::_STRIDE], 2 * count // _STRIDE + 8
    if len(sample) > 4 * share:  # A cut guessed from a sample saves partitioning the whole array.
        cut = np.partition(sample, -share)[-share]
        if cut > above:
            found = np.flatnonzero(scores >= cut)
    if len(found) < count:
        found = np.flatnonzero(scores > above)
    if len(found) <= count:
        return found
    kept = scores[found]
    cut = np.partition(kept, -count)[-count]
    better = found[kept > cut]
    return np.concatenate([better, found[kept == cut][len(better) - count :]])
