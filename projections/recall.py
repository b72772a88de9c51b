"""Answers queries: catches up with the log, ranks observations and gathers their memories."""

import threading

from accord.memory.observations import Observation
from accord.projections.belief.ledger import Loan
from accord.projections.belief.memories import Memory
from accord.projections.entities import Entity, entity_of
from accord.projections.follower import Follower
from accord.projections.hits import Hits
from accord.projections.models.encoder import Encoder
from accord.projections.models.network import Floats
from accord.projections.prompts import within_budget
from accord.projections.queries import Query
from accord.projections.reader import Reader
from accord.projections.search.filters import Filters
from accord.projections.vectors import embed

# Recall embeds this much of the newest unembedded text itself. The rest is found by keyword until a pass.
_OWN_SHARE_TEXTS, _OWN_SHARE_CHARACTERS = 128, 32_000

_FILTERS = ("as_of", "known_at", "since", "until", "agent", "session", "tags", "where")


class Recall:
    def __init__(self, reader: Reader, follower: Follower) -> None:
        self._reader = reader
        self._follower = follower
        self._embedding = threading.Lock()
        follower.on_unload.append(reader.release)

    def __call__(self, query: Query) -> list[Memory]:
        filters = Filters(**{name: getattr(query, name) for name in _FILTERS})
        while (hits := self._attempt(query, filters)) is None:
            pass
        return hits if query.max_tokens is None else within_budget(hits, query.max_tokens)

    def entity(self, name: str) -> Entity:
        follower = self._follower
        with follower.lock:
            follower.catch_up()
            positions = follower.index.mentioning(name)[::-1]
            everything = Query.model_construct(query=name, k=len(positions))
            with self._reader.beliefs() as beliefs:
                hits = Hits(beliefs, follower.index, everything, Filters(), successors=False)
                memories = hits.gather((position, 0) for position in positions)
            return entity_of(name, memories, follower.index)

    def _attempt(self, query: Query, filters: Filters) -> list[Memory] | None:
        """None if the namespace changed its model meanwhile. The model runs outside the lock."""
        follower = self._follower
        with follower.lock:
            follower.catch_up()
            if not follower.index:
                return []
            encoder, newest = follower.encoder, follower.index.unembedded(_OWN_SHARE_TEXTS)
            if len(newest) == _OWN_SHARE_TEXTS and follower.backlog_is_clearing:
                newest = []  # Competing with the pass would slow both.
        vector = encoder.encode_query(query.query)
        if newest:
            self._embed(encoder, newest)
        with follower.lock:
            index = follower.index
            if follower.encoder is not encoder:
                return None
            loan = Loan(follower.replica, index.held)
            with self._reader.briefly(query.as_of, query.known_at, loan, follower.head) as beliefs:
                hits = Hits(beliefs, index, query, filters)
                return hits.gather(
                    index.rank(query.query, vector, filters, unrelated=encoder.unrelated, ended=hits.ended)
                )

    def _embed(self, encoder: Encoder, newest: list[Observation]) -> None:
        """Recalls take turns, or those that come together would each embed the same notes."""
        follower = self._follower
        with self._embedding:
            with follower.lock:
                left = [seen for seen in newest if follower.index.lacks_vector(seen.position)]
            embeddings = _embed_share(encoder, left)
            with follower.lock:
                if follower.encoder is encoder:
                    follower.lend_vectors(embeddings)


def _embed_share(encoder: Encoder, newest: list[Observation]) -> dict[int, Floats]:
    batch, size = [], 0
    for seen in newest:
        if size + len(seen.text) <= _OWN_SHARE_CHARACTERS:
            batch.append(seen)
            size += len(seen.text)
    # A text that the model fails on is still found by keyword, and the next pass reports it.
    return {key: matrix for key, matrix in embed(encoder, batch, {}).items() if matrix is not None}
