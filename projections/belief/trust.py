"""How much an agent's observations weigh.

As in Accu, a report by an agent of reliability r makes its value ALTERNATIVES * r / (1 - r) times as likely
as any one other. Accu multiplies those odds, which makes any crowd certain, though agents share their
mistakes. Here the strengths of reports add up, and odds grow only as a power of the sum.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from accord.memory.events import Rated
from accord.memory.observations import Observation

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
        found.append(
            Agent(
                name, trust.reliability(name), name in trust.rated.pinned, counts.get(name, 0), checked, right
            )
        )
    return sorted(found, key=lambda agent: (-agent.reliability, agent.name))
