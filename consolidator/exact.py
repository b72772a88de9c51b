"""The first stage of judging, which needs no model: equal text, and claims."""

from sqlalchemy import select

from accord.memory.database import chunks
from accord.memory.observations import Observation
from accord.projections.follower import Follower
from accord.projections.projector import Projector
from accord.projections.tables import placements
from accord.projections.text import claim_key, normalise


class Exact:
    """Placed observations by their normalised text and claim."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self.revision = 0
        self.last = 0
        self._texts: dict[tuple[str, bool], int] = {}
        self._claims: dict[tuple[str, str], int] = {}
        self._topics: dict[str, int] = {}
        self.has_plain_text = False

    def catch_up(self, projector: Projector, revision: int) -> None:
        """Learn what others have placed."""
        if revision == self.revision:
            return
        query = select(placements.c.since, placements.c.observation, placements.c.statement).where(
            placements.c.namespace == projector.log.namespace,
            placements.c.since.between(self.revision + 1, revision),
        )
        with projector.reading() as (connection, _):
            latest = {position: statement for _, position, statement in sorted(connection.execute(query))}
        placed = sorted(filter(latest.get, latest))
        index = self._follower.index
        for chunk in chunks(placed):
            with self._follower.lock:
                observations = [index[position] for position in chunk if position in index]
            for seen in observations:
                self.add(seen)
        self.revision = revision

    def add(self, seen: Observation) -> None:
        self.last = max(self.last, seen.position)
        self._texts[normalise(seen.text), seen.claim is not None] = seen.position
        if seen.claim is None:
            self.has_plain_text = True
        else:
            key = claim_key(seen.claim)
            self._claims[key] = seen.position
            if not seen.claim.many:
                self._topics[key[0]] = seen.position

    def same_claim(self, seen: Observation) -> int | None:
        return self._claims.get(claim_key(seen.claim)) if seen.claim else None

    def same_text(self, seen: Observation) -> int | None:
        """Two claims are compared as claims, whatever their text."""
        text = normalise(seen.text)
        return self._texts.get((text, False)) or (None if seen.claim else self._texts.get((text, True)))

    def same_topic(self, seen: Observation) -> int | None:
        """The latest claim that gave this subject's attribute its one value."""
        return self._topics.get(claim_key(seen.claim)[0]) if seen.claim and not seen.claim.many else None
