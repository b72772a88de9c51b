"""The event that records how far each agent is trusted, so that a replay gives the same scores."""

from typing import ClassVar

from accord.memory.events import Body


class Rating(Body):
    reliability: float
    """The chance that a report by this agent is right."""
    pinned: bool = False
    """Set by an operator, and not learned."""


class Rated(Body):
    """A snapshot of all agents. The latest one holds."""

    type: ClassVar[str] = "rated"
    agents: dict[str, Rating]
