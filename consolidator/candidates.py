"""Finds the few earlier observations that a newcomer is worth comparing with."""

from itertools import chain, zip_longest

from accord.memory.observations import Observation
from accord.projections.belief.ledger import Ledger
from accord.projections.follower import Follower

NEAREST, SHARING, LIMIT = 12, 4, 5
# Cosines have another scale under each embedding model, so the nearest few count whatever theirs is.
MIN_SIMILARITY, ALWAYS = 0.55, 2


def similar_statements(follower: Follower, ledger: Ledger, seen: Observation, before: int) -> list[int]:
    """At most LIMIT statements that are close in meaning or share rare words, the closest first."""
    with follower.lock:
        nearest = follower.index.nearest(seen.position, NEAREST, before)
        sharing = follower.index.sharing_words(seen.position, SHARING, before)
    close = [row for rank, (row, cosine) in enumerate(nearest) if rank < ALWAYS or cosine >= MIN_SIMILARITY]
    ledger.load([*close, *sharing])

    def statements(positions: list[int]) -> list[int]:
        return list(dict.fromkeys(filter(None, map(ledger.evidence.statement_of.get, positions))))

    # By turns, so that many look-alikes in meaning cannot crowd out the one note on the same subject.
    by_turns = chain.from_iterable(zip_longest(statements(close), statements(sharing)))
    return list(dict.fromkeys(filter(None, by_turns)))[:LIMIT]
