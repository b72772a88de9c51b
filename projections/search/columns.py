"""The index's containers: arrays that grow, and an inverted index from a key to its rows."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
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


_BYTES_PER_KEY = 160


class Postings:
    def __init__(self) -> None:
        # Most keys occur once, and a bare number is a third of the size of an array.
        self._rows: dict[str, int | array[int]] = {}
        self.entries = 0

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_KEY * len(self._rows) + 4 * self.entries

    def add(self, row: int, keys: set[str]) -> None:
        """Rows must come in ascending order."""
        table = self._rows
        self.entries += len(keys)
        for key in keys:
            rows = table.get(key)
            if rows is None:
                table[key] = row
            elif isinstance(rows, int):
                table[key] = array("i", (rows, row))
            else:
                rows.append(row)

    def remove(self, row: int, keys: Iterable[str]) -> None:
        for key in keys:
            self.entries -= 1
            rows = self._rows[key]
            if isinstance(rows, int) or len(rows) == 1:
                del self._rows[key]
            else:
                del rows[bisect_left(rows, row)]

    def count(self, key: str) -> int:
        rows = self._rows.get(key, ())
        return 1 if isinstance(rows, int) else len(rows)

    def rows(self, key: str, *, before: int | None = None, last: int | None = None) -> Rows:
        """The rows with `key`, ascending: all of them, or the `last` few that are under `before`."""
        found = self._rows.get(key, ())
        rows = (found,) if isinstance(found, int) else found
        end = len(rows) if before is None else bisect_left(rows, before)
        return np.array(rows[0 if last is None else max(0, end - last) : end], np.intp)

    def has(self, key: str, rows: Rows) -> Mask:
        """Which of `rows` have `key`, at a cost that does not grow with how common it is."""
        found = self._rows.get(key, -1)
        if isinstance(found, int):
            return np.equal(rows, found)
        known = np.frombuffer(found, np.intc)
        return np.equal(known.take(known.searchsorted(rows.astype(np.intc)), mode="clip"), rows)
