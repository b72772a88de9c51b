"""Keeps a process's search index level with the log and the stored vectors."""

import threading

from accord.memory.log import PAGE, Log
from accord.memory.observing import OBSERVED, observations_in
from accord.memory.schema import events
from accord.projections.models.encoder import Encoder
from accord.projections.search.index import Index
from accord.projections.vectors import Embeddings, Vectors


class Follower:
    """Hold `lock` while using `index`."""

    def __init__(self, log: Log, encoder: Encoder) -> None:
        self.log = log
        self.encoder = encoder
        self.vectors = Vectors(log, encoder.name)
        self.index = Index()
        self.lock = threading.RLock()
        self.positions: list[int] = []
        """Of the observations in the index, ascending."""
        self._head = 0
        self._embedded = 0
        self._failed: set[int] = set()

    def catch_up(self) -> None:
        with self.lock:
            while self._read_observations():
                pass
            while self._read_vectors():
                pass

    def _read_observations(self) -> bool:
        with self.log.database.read() as connection:
            head = self.log.head(connection)
            if head == self._head:
                return False
            page = self.log.page(connection, self._head, events.c.type == OBSERVED)
        observations = observations_in(page)
        self.index.add(observations)
        self.positions += [seen.position for seen in observations]
        self._head = page[-1].position if len(page) == PAGE else head
        return self._head < head

    def _read_vectors(self) -> bool:
        if not self._failed and (not self.positions or self._embedded == self.positions[-1]):
            return False
        with self.log.database.read() as connection:
            if not self._embedded:
                self.vectors.require_same_model(connection)
            retried = self.vectors.at(connection, self._failed)
            page = self.vectors.page(connection, self._embedded)
        # Vectors of observations that arrived a moment ago wait for the next round.
        page = {position: matrix for position, matrix in page.items() if position <= self._head}
        self._take(retried | page)
        self._embedded = max(page, default=self._embedded)
        return len(page) == PAGE

    def _take(self, embeddings: Embeddings) -> None:
        made = {position: matrix for position, matrix in embeddings.items() if matrix is not None}
        self.index.set_vectors(made)
        self._failed = (self._failed | embeddings.keys()) - made.keys()
