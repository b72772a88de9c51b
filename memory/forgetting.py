"""The event that says who erased what."""

from typing import ClassVar

from pydantic import Field

from accord.memory.events import Body
from accord.memory.ids import position_of


class Forgotten(Body):
    type: ClassVar[str] = "forgotten"
    observations: tuple[str, ...] = ()
    agents: dict[str, int] = Field(default_factory=dict)
    """How many of them each agent had made."""
    record_events: tuple[int, ...] = ()
    rejudge: tuple[int, ...] = ()
    """Observations that were merged through an erased one, and are pending again."""

    @property
    def positions(self) -> list[int]:
        """Of the events whose payloads are erased."""
        return [*map(position_of, self.observations), *self.record_events]
