"""The first stage of judging, which needs no model: equal text, and claims."""

from collections.abc import Callable, Iterable

from accord.memory.observations import Claim, Observation
from accord.projections.belief.ledger import Ledger
from accord.projections.follower import Follower
from accord.projections.text import claim_key, utterance


class Exact:
    """Finds the latest placed observation with the same normalised text, claim or topic."""

    def __init__(self, follower: Follower, ledger: Ledger) -> None:
        self._follower = follower
        self._ledger = ledger

    @property
    def has_plain_text(self) -> bool:
        with self._follower.lock:
            return self._follower.index.has_plain_text(self._ledger.judged_through)

    def same_text(self, seen: Observation) -> int | None:
        """Two claims are compared as claims, whatever their text."""
        said = utterance(seen.text, seen.agent)

        def latest(claimed: bool) -> int | None:
            with self._follower.lock:
                alike = self._follower.index.worded_like(
                    seen.text, claimed, through=self._ledger.judged_through
                )
                return self._placed(alike, lambda other: utterance(other.text, other.agent) == said)

        return latest(False) or (None if seen.claim else latest(True))

    def same_claim(self, seen: Observation) -> int | None:
        if not seen.claim:
            return None
        key = claim_key(seen.claim)
        return self._claiming(seen.claim, lambda other: claim_key(other) == key, any_value=False)

    def same_topic(self, seen: Observation) -> int | None:
        """The latest claim that gave this subject's attribute its one value."""
        if not seen.claim or seen.claim.many:
            return None
        topic = claim_key(seen.claim)[0]
        return self._claiming(
            seen.claim, lambda other: not other.many and claim_key(other)[0] == topic, any_value=True
        )

    def _claiming(self, claim: Claim, equal: Callable[[Claim], bool], any_value: bool) -> int | None:
        with self._follower.lock:
            alike = self._follower.index.claiming_like(claim, any_value, through=self._ledger.judged_through)
            return self._placed(alike, lambda other: other.claim is not None and equal(other.claim))

    def _placed(self, alike: Iterable[Observation], equal: Callable[[Observation], bool]) -> int | None:
        evidence = self._ledger.evidence
        for other in filter(equal, alike):
            self._ledger.load([other.position])
            if other.position in evidence.statement_of and other.position in evidence.observations:
                return other.position
        return None
