"""Cosine search. Small sets are scanned exactly; large ones by their signs, and the best rescored."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from accord.memory.errors import ModelError
from accord.projections.models.network import product
from accord.projections.search.columns import Column, Floats, Mask, Rows, largest

EXACT_UP_TO = 4_000
_WAITS_UP_TO = 5  # Up to this many times EXACT_UP_TO, the binary index is built only for a second search.
FLOATS_UP_TO = 200_000  # Beyond it a number takes one byte, which moves a cosine by about 0.0005.
_SHORTLIST, _SHORTLIST_SHARE = 600, 400
_BLOCK = 512  # Rows widened to floats at a time: few enough to stay in the processor's cache.
_GROUP = 4


class BinaryVectorIndex:
    """One bit for each dimension: faiss's SIMD product quantiser, with patterns of four signs as codebooks.

    That needs no training, and unlike a Hamming distance it keeps the query's magnitudes.
    """

    def __init__(self, width: int) -> None:
        import faiss

        self._padding = -width % _GROUP
        groups = (width + self._padding) // _GROUP
        self._index = faiss.IndexPQFastScan(groups * _GROUP, groups, _GROUP, faiss.METRIC_INNER_PRODUCT)
        patterns = (np.arange(2**_GROUP)[:, None] >> np.arange(_GROUP) & 1) * 2 - 1
        faiss.copy_array_to_vector(
            np.tile(patterns.ravel(), groups).astype(np.float32), self._index.pq.centroids
        )
        self._index.is_trained = True

    @property
    def nbytes(self) -> int:
        return int(self._index.ntotal * self._index.d // 8)

    def extend(self, vectors: Floats) -> None:
        with _one_thread():
            self._index.add(self._padded(vectors))

    def shortlist(self, vector: Floats, count: int, usable: Mask | None) -> Rows:
        import faiss

        options = faiss.SearchParameters()
        if usable is not None:
            bits = np.packbits(usable, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
            options.sel = selector  # faiss keeps no reference to these two: the local names do.
        with _one_thread():
            slots = self._index.search(self._padded(vector[None]), count, params=options)[1][0]
        return np.sort(slots[slots >= 0])

    def _padded(self, vectors: Floats) -> Floats:
        return np.pad(vectors, ((0, 0), (0, self._padding))) if self._padding else vectors


@contextmanager
def _one_thread() -> Iterator[None]:
    """A forked child would wait for good on its parent's OpenMP threads. The setting is each thread's own."""
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


class VectorIndex:
    """A row of the table owns a run of slots, one for each window of its text."""

    def __init__(self, exact_up_to: int = EXACT_UP_TO, floats_up_to: int = FLOATS_UP_TO) -> None:
        self._exact_up_to, self._floats_up_to = exact_up_to, floats_up_to
        self._first, self.sizes = Column(np.int32), Column(np.int32)  # By row.
        self._owners, self._scales = Column(np.int32), Column(np.float32)  # By slot.
        self._values = Column(np.float32, 0)
        self.count = 0
        """How many rows have a vector."""
        self._signs: BinaryVectorIndex | None = None
        self._has_scanned = False
        self._scanned: tuple[Floats, Floats] | None = None
        self._centre = np.zeros(0, np.float32)
        """Values are held as offsets from it, where signs and bytes both tell most."""

    @property
    def nbytes(self) -> int:
        signs = self._signs.nbytes if self._signs else 0
        return self._values.values.nbytes + signs + 8 * len(self._owners) + 8 * len(self.sizes)

    def grow(self, rows: int) -> None:
        self._first.extend(np.zeros(rows))
        self.sizes.extend(np.zeros(rows))

    def set(self, vectors: Mapping[int, Floats]) -> None:
        """Give each row its matrix. A row that has one keeps it: a text has one vector for one model."""
        new = {row: matrix for row, matrix in vectors.items() if not self.sizes.values[row]}
        if not new:
            return
        for width in {matrix.shape[1] for matrix in new.values()}:
            self._check(width)
        rows, sizes = np.array(list(new)), np.array([len(matrix) for matrix in new.values()])
        self._first.values[rows] = len(self._owners) + np.cumsum(sizes) - sizes
        self.sizes.values[rows] = sizes
        self.count, self._scanned = self.count + len(rows), None
        self._owners.extend(np.repeat(rows, sizes))
        stacked = np.concatenate(list(new.values()), dtype=np.float32)
        self._append(stacked - self._centre)
        if len(self._owners) > _WAITS_UP_TO * self._exact_up_to:
            self._compress()

    def remove(self, row: int) -> None:
        slots = self._slots(row)
        self.count, self._scanned = self.count - (slots.stop > slots.start), None
        self._values.values[slots] = self._scales.values[slots] = self.sizes.values[row] = 0

    def of(self, row: int) -> Floats:
        slots = self._slots(row)
        matrix: Floats = self._values.values[slots] * self._scales.values[slots, None] + self._centre
        return matrix

    def cosines(self, vector: Floats, rows: Rows) -> Floats:
        """Each row's best window against `vector`; NaN for a row with no vector yet."""
        windows = self.sizes.values[rows]
        if len(rows) and (windows == 1).all():
            return self._dots(vector, self._first.values[rows])
        result = np.full(len(rows), np.nan, np.float32)
        if len(embedded := np.flatnonzero(windows)):
            sizes = windows[embedded]
            starts = np.cumsum(sizes) - sizes
            slots = np.repeat(self._first.values[rows[embedded]] - starts, sizes) + np.arange(sizes.sum())
            result[embedded] = np.maximum.reduceat(self._dots(vector, slots), starts)
        return result

    def nearest(self, vector: Floats, count: int, allowed: Mask) -> tuple[Rows, Floats]:
        """The `count` allowed rows nearest to `vector` and their cosines, best first, then newest."""
        if not self._owners:
            return np.empty(0, np.intp), np.empty(0, np.float32)
        self._check(len(vector))
        slots, dots = self._scan(vector, count, allowed)
        wanted = count
        while True:  # Several of the best windows may belong to one row.
            best = largest(dots, wanted, -2)
            owners = self._owners.values[slots[best]].astype(np.intp)
            order = np.lexsort((owners, dots[best]))[::-1]
            firsts = order[np.sort(np.unique(owners[order], return_index=True)[1])][:count]
            if len(firsts) == count or len(best) < wanted:
                return owners[firsts], dots[best[firsts]]
            wanted *= 4

    def _scan(self, vector: Floats, count: int, allowed: Mask) -> tuple[Rows, Floats]:
        if self._has_scanned:
            self._compress()
        self._has_scanned = True
        usable = None if allowed.all() else allowed.take(self._owners.values)
        if self._signs is None:
            slots = np.arange(len(self._owners)) if usable is None else np.flatnonzero(usable)
            return slots, self._all_dots(vector)[slots]
        shortlist = max(_SHORTLIST, len(self._owners) // _SHORTLIST_SHARE, 6 * count)
        if usable is not None and np.count_nonzero(usable) <= 3 * shortlist:
            slots = np.flatnonzero(usable)
        else:
            slots = self._signs.shortlist(vector - self._centre, shortlist, usable)
        return slots, self._dots(vector, slots)

    def _all_dots(self, vector: Floats) -> Floats:
        """The last are kept, since one query may scan several times: for another page, or a named time."""
        if self._scanned is None or self._scanned[0] is not vector:
            self._scanned = vector, product(self._values.values, vector)
        return self._scanned[1]

    def _dots(self, vector: Floats, slots: Rows) -> Floats:
        dots = np.empty(len(slots), np.float32)
        for start in range(0, len(slots), _BLOCK):
            block = self._values.values.take(slots[start : start + _BLOCK], axis=0)
            dots[start : start + _BLOCK] = product(block.astype(np.float32, copy=False), vector)
        dots *= self._scales.values[slots]
        dots += self._centre @ vector
        return dots

    def _append(self, offsets: Floats) -> None:
        if self._signs:
            self._signs.extend(offsets)
        self._store(offsets)

    def _store(self, offsets: Floats) -> None:
        if self._values.values.dtype == np.float32:
            self._values.extend(offsets)
            self._scales.extend(np.ones(len(offsets)))
        else:
            scales = np.abs(offsets).max(axis=1) / 127
            self._values.extend(np.rint(offsets / np.maximum(scales, 1e-12)[:, None]))
            self._scales.extend(scales)

    def _compress(self) -> None:
        values = self._values.values
        if self._signs is None and len(values) > self._exact_up_to:
            self._centre = values.mean(axis=0)
            values -= self._centre
            self._signs = BinaryVectorIndex(values.shape[1])
            self._signs.extend(values)
        if values.dtype == np.float32 and len(values) > self._floats_up_to:
            self._values, self._scales = Column(np.int8, values.shape[1]), Column(np.float32)
            for start in range(0, len(values), _BLOCK):
                self._store(values[start : start + _BLOCK])

    def _slots(self, row: int) -> slice:
        first = self._first.values.item(row)
        return slice(first, first + self.sizes.values.item(row))

    def _check(self, width: int) -> None:
        if not len(self._centre):
            self._values, self._centre = Column(np.float32, width), np.zeros(width, np.float32)
        if width != len(self._centre):
            raise ModelError(
                f"A vector of {width} numbers cannot be compared with the stored ones of "
                f"{len(self._centre)}. Use the store's embedding model, or run `accord reembed`."
            )
