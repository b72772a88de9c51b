"""Finds the few earlier observations that a newcomer is worth comparing with."""

from accord.memory.observations import Observation
from accord.projections.belief.ledger import Ledger
from accord.projections.follower import Follower

NEAREST, SHARING, LIMIT = 12, 4, 5
MIN_SIMILARITY = 0.55


def similar_statements(follower: Follower, ledger: Ledger, seen: Observation, before: int) -> list[int]:
    """At most LIMIT statements that are close in meaning or share rare words, the closest first."""
    with follower.lock:
        nearest = follower.index.nearest(seen.position, NEAREST, before)
        sharing = follower.index.sharing_words(seen.position, SHARING, before)
    close = [position for position, similarity in nearest if similarity >= MIN_SIMILARITY]
    ledger.load([*close, *sharing])

    def statements(positions: list[int]) -> list[int]:
        return list(dict.fromkeys(filter(None, map(ledger.evidence.statement_of.get, positions))))

    return list(dict.fromkeys(statements(close)[: LIMIT - 1] + statements(sharing)))[:LIMIT]
