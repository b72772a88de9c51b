"""How much an agent's word weighs."""

import math
from dataclasses import dataclass
from datetime import timedelta

from accord.memory.observations import Observation
from accord.memory.ratings import Rated

PRIOR = 0.8
EARNED = 0.9
POOR = 0.5
ALTERNATIVES = 10.0
DISPUTE_WINDOW = timedelta(hours=1)
UNRATED = Rated(agents={})


@dataclass(frozen=True)
class Trust:
    rated: Rated
    window: timedelta

    @property
    def alternatives(self) -> float:
        """How many ways there are to be wrong."""
        return ALTERNATIVES

    def reliability(self, agent: str) -> float:
        rating = self.rated.agents.get(agent)
        return rating.reliability if rating else PRIOR

    def chance(self, seen: Observation) -> float:
        """That this report is right. The agent's own doubt can only lower it."""
        return min(self.reliability(seen.agent), 1 if seen.confidence is None else seen.confidence)

    def weight(self, seen: Observation) -> float:
        """The log of the odds that the report gives its value over any one other. Never negative."""
        chance = min(max(self.chance(seen), 1e-6), 0.999)
        return max(0.0, math.log(self.alternatives * chance / (1 - chance)))

    def credible(self, seen: Observation) -> bool:
        return self.chance(seen) >= POOR

    def earned(self, seen: Observation) -> bool:
        return self.chance(seen) >= EARNED
