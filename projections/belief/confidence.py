"""The probability that a memory is right, from who supports it and who supports its rivals."""

import math
from datetime import datetime
from itertools import accumulate, pairwise

from accord.projections.belief.state import MemoryState
from accord.projections.belief.trust import ALTERNATIVES, Trust, odds_of

# Later news is held at least this many times as likely as the memory that it overtakes.
_LEAD = 2


class ConfidenceModel:
    """Works out each memory's confidence at one moment."""

    def __init__(self, trust: Trust, now: datetime) -> None:
        self.trust = trust
        self._now = now
        self._odds: dict[MemoryState, float] = {}
        self._shares: dict[MemoryState, float] = {}

    def stands(self, state: MemoryState) -> bool:
        return state.ending is None and not ((end := state.expires_at) and end <= self._now)

    def rivals(self, state: MemoryState) -> list[MemoryState]:
        return list(filter(self.stands, state.disputes)) if state.disputes and self.stands(state) else []

    def confidence(self, state: MemoryState) -> float:
        """The memory's share of the odds, against its rivals and unreported values. 0 once it has ended."""
        if state not in self._shares:
            self._shares[state] = self._share(state, self._of(state)) if self.stands(state) else 0.0
        return self._shares[state]

    def contributions(self, state: MemoryState) -> dict[str, float]:
        """What each agent added to the confidence, in the order in which they spoke."""
        if not self.stands(state):
            return {}
        strengths = accumulate(self.trust.strength(support.latest) for support in state.supports.values())
        shares = [self._share(state, min(odds_of(total), self._of(state))) for total in strengths]
        return dict(
            zip(state.supports, (after - before for before, after in pairwise([0.0, *shares])), strict=True)
        )

    def _share(self, state: MemoryState, odds: float) -> float:
        return odds / math.fsum([odds, ALTERNATIVES, *map(self._of, self.rivals(state))])

    def _of(self, state: MemoryState) -> float:
        # Iterative, because a chain of overtaking reports can be longer than Python's stack.
        wanted = [state]
        while wanted:
            current = wanted[-1]
            if current in self._odds:
                wanted.pop()
                continue
            ahead = [rival for rival in self.rivals(current) if self._overtakes(rival, current)]
            if unknown := [rival for rival in ahead if rival not in self._odds]:
                wanted += unknown
            else:
                base = odds_of(
                    math.fsum(self.trust.strength(support.latest) for support in current.supports.values())
                )
                self._odds[current] = min([base, *(self._odds[rival] / _LEAD for rival in ahead)])
        return self._odds[state]

    def _overtakes(self, new: MemoryState, old: MemoryState) -> bool:
        """Whether `new` is later news than `old`, and not just another opinion."""
        if not old.supports:
            return False
        closes = old.last_seen + self.trust.window
        if any(
            support.since > closes and self.trust.credible(support.latest)
            for support in new.supports.values()
        ):
            return True
        return all(
            agent in new.supports and _order(new, agent) > _order(old, agent) for agent in old.supports
        )


def _order(state: MemoryState, agent: str) -> tuple[datetime, int]:
    latest = state.supports[agent].latest
    return latest.observed_at, latest.position
