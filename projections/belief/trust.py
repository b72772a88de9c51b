"""How much an agent's word weighs.

As in Accu, a report by an agent of reliability r makes its value ALTERNATIVES * r / (1 - r) times as likely
as any one other. Accu multiplies those odds, which makes any crowd certain, though agents share their
mistakes. Here the strengths of reports add up, and odds grow only as a power of the sum.
"""

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from accord.memory.observations import Observation
from accord.memory.ratings import Rated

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
    """Of a report that is right with this chance. Negative below that of a guess. Takes arrays too."""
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

    def chance(self, seen: Observation) -> float:
        """That this report is right. The agent's own doubt can only lower it."""
        return min(self.reliability(seen.agent), CEILING, 1 if seen.confidence is None else seen.confidence)

    def strength(self, seen: Observation) -> float:
        """Never negative: even the worst agent's support does not count against a value."""
        return max(0.0, strength_of(self.chance(seen)))

    def credible(self, seen: Observation) -> bool:
        return self.chance(seen) >= POOR

    def earned(self, seen: Observation) -> bool:
        return self.chance(seen) >= EARNED
