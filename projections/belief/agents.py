"""Each agent's record."""

from dataclasses import dataclass

from accord.projections.belief.ledger import Ledger
from accord.projections.tallies import count_observations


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


def agents(ledger: Ledger) -> list[Agent]:
    """The most reliable first."""
    counts, trust = count_observations(ledger.projector.log), ledger.trust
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
