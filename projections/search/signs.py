"""A fast, rough cosine scan over one bit for each dimension."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from accord.projections.search.columns import Floats, Mask, Rows

_GROUP = 4


class Signs:
    """faiss's SIMD product quantiser, with the 16 patterns of four signs as every codebook.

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
