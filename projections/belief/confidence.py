"""How much each agent weighs, and from that the probability that a memory is right.

As in Accu, a report by an agent of reliability r makes its value ALTERNATIVES * r / (1 - r) times as likely
as any one other. Accu multiplies those odds, which makes any crowd certain, though agents share their
mistakes. Here the strengths of reports add up, and odds grow only as a power of the sum.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, TypeVar

from accord.memory.events import Rated
from accord.memory.observations import Observation
from accord.projections.belief.memories import MemoryState

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

PRIOR = 0.8
EARNED = 0.9
POOR = 0.5
CEILING = 0.999
ALTERNATIVES = 10
"""The values that a wrong agent might give, and that nobody has reported."""
GROWTH = 1.5
DISPUTE_WINDOW = timedelta(hours=1)

Number = TypeVar("Number", float, "NDArray[np.float64]")


def strength_of(chance: Number) -> Number:
    """The weight of a report that is right with this chance. It is negative for worse than a guess."""
    strength: Number = (ALTERNATIVES * chance / (1 - chance)) ** (1 / GROWTH) - 1
    return strength


def odds_of(strength: Number) -> Number:
    odds: Number = (1 + strength) ** GROWTH
    return odds


@dataclass(frozen=True)
class Trust:
    rated: Rated
    window: timedelta

    def reliability(self, agent: str) -> float:
        learned = self.rated.learned.get(agent)
        return self.rated.pinned.get(agent, learned.reliability if learned else PRIOR)

    def chance(self, observation: Observation) -> float:
        """The chance that an observation is right. The agent's own doubt can only lower it."""
        return min(
            self.reliability(observation.agent),
            CEILING,
            1 if observation.confidence is None else observation.confidence,
        )

    def strength(self, observation: Observation) -> float:
        """Never negative: even the worst agent's support does not count against a value."""
        return max(0.0, strength_of(self.chance(observation)))

    def credible(self, observation: Observation) -> bool:
        return self.chance(observation) >= POOR

    def earned(self, observation: Observation) -> bool:
        return self.chance(observation) >= EARNED


@dataclass(frozen=True)
class Agent:
    name: str
    reliability: float
    """The chance that a report by this agent is right."""
    pinned: bool
    """An operator has set the reliability."""
    observations: int
    checked: int
    """How many of its reports could be held against another's, or were ruled on, at the last fit."""
    right: float
    """How many of those are expected to be right."""


def rank_agents(trust: Trust, counts: Mapping[str, int]) -> list[Agent]:
    """Each agent's record, the most reliable first. `counts` has its number of observations."""
    found = []
    for name in counts.keys() | trust.rated.pinned.keys():
        rating = trust.rated.learned.get(name)
        checked, right = (rating.checked, rating.right) if rating else (0, 0.0)
        pinned, observations = name in trust.rated.pinned, counts.get(name, 0)
        found.append(Agent(name, trust.reliability(name), pinned, observations, checked, right))
    return sorted(found, key=lambda agent: (-agent.reliability, agent.name))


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

    def doubters(self, state: MemoryState) -> list[MemoryState]:
        """The later memories that may have replaced it."""
        return list(filter(self.stands, state.doubted_by)) if state.doubted_by and self.stands(state) else []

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
        others = self.rivals(state) + self.doubters(state)
        return odds / math.fsum([odds, ALTERNATIVES, *map(self._of, others)])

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
