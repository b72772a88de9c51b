"""Each agent's record."""

from dataclasses import dataclass

from sqlalchemy import func, select

from accord.memory.observing import OBSERVED
from accord.memory.schema import events
from accord.projections.belief.ledger import Ledger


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
    log, trust = ledger.projector.log, ledger.trust
    query = select(events.c.agent, func.count()).where(
        events.c.namespace == log.namespace, events.c.type == OBSERVED
    )
    with log.database.read() as connection:
        counts = dict(connection.execute(query.group_by(events.c.agent)).all())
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
