"""A memory as the rules see it: a statement over one interval of time, and who supports it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from accord.memory.observations import Observation
from accord.projections.belief.evidence import Link


class Support(NamedTuple):
    """An agent's support for a memory. It counts once, by its latest report."""

    since: datetime
    latest: Observation


@dataclass(eq=False, slots=True, repr=False)
class MemoryState:
    """A statement over one interval: the substance of a memory."""

    statement: int
    valid_from: datetime
    valid_to: datetime | None = None
    ending: Literal["superseded", "expired", "retracted"] | None = None
    members: list[Observation] = field(default_factory=list)
    supports: dict[str, Support] = field(default_factory=dict)
    sources: set[str] = field(default_factory=set)
    """Every agent that has supported it, also those who have moved on."""
    disputes: list["MemoryState"] = field(default_factory=list)
    """The standing memories that it conflicts with."""
    replaced: list["MemoryState"] = field(default_factory=list)
    successor: "MemoryState | None" = None
    outdated: list[tuple[Link, "MemoryState"]] = field(default_factory=list)
    """Parts of a note with several facts, and what replaced each."""

    @property
    def word(self) -> list[Observation]:
        """The reports that it rests on now."""
        return [support.latest for support in self.supports.values()] or self.members[:1]

    @property
    def last_seen(self) -> datetime:
        return max(seen.observed_at for seen in self.word)

    @property
    def expires_at(self) -> datetime | None:
        """It lasts for as long as anyone vouches for it."""
        ends = [seen.expires_at for seen in self.word]
        return None if None in ends else max(self.valid_from, *filter(None, ends))
