"""An inverted index: from a key to the rows that have it."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from accord.projections.search.columns import Mask, Rows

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
