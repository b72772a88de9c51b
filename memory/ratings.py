"""The event that records how far each agent is trusted, so that a replay gives the same scores."""

from typing import ClassVar

from accord.memory.events import Body


class Rating(Body):
    reliability: float
    """The chance that a report by this agent is right."""
    checked: int
    """How many of its reports could be held against another's, or were ruled on."""
    right: float
    """How many of those are expected to be right."""


class Rated(Body):
    """A snapshot of all agents. The latest one holds."""

    type: ClassVar[str] = "rated"
    fitted_at: int
    """The position up to which the evidence was read."""
    learned: dict[str, Rating]
    pinned: dict[str, float]
    """Reliabilities that an operator has set."""
