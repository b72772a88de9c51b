"""A memory as callers get it, and as the rules see it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from accord.memory.events import Status
from accord.memory.observations import Observation
from accord.projections.belief.evidence import Link

RECALLED: frozenset[Status] = frozenset({"pending", "current", "disputed"})


@dataclass(frozen=True, slots=True)
class Rival:
    """Another memory, in brief."""

    id: str
    text: str
    status: Status
    confidence: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    id: str
    text: str
    status: Status
    confidence: float
    """The probability that it is right at the time asked about; 0 once it has ended."""
    observation_ids: list[str]
    agents: list[str]
    rivals: list[Rival]
    """What disputes it, what it replaced and what replaced it."""
    valid_from: datetime
    valid_to: datetime | None
    last_seen: datetime
    tags: list[str]
    outdated: list[str] = field(default_factory=list)
    """The parts of a note with several facts that a rival has replaced. The rest still holds."""
    possibly_outdated: bool = False
    """A later rival may have replaced it, but the judge is unsure. Both stay current."""
    includes: list[Rival] = field(default_factory=list)
    """On a hit: shorter memories that this one says in full."""
    record: str | None = None
    """On a hit that is a record's current content: the record's name."""
    score: float | None = None


class Support(NamedTuple):
    """An agent's support for a memory. It counts once, by its latest observation."""

    since: datetime
    latest: Observation


@dataclass(eq=False, slots=True, repr=False)
class MemoryState:
    """Timelines build and change these. `Memory` is the frozen form that callers get."""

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
    doubted_by: list["MemoryState"] = field(default_factory=list)
    """Later memories that may have replaced it, though the judge is unsure. That is no dispute."""
    doubts: list["MemoryState"] = field(default_factory=list)
    replaced: list["MemoryState"] = field(default_factory=list)
    successor: "MemoryState | None" = None
    outdated: list[tuple[Link, "MemoryState"]] = field(default_factory=list)
    """Parts of a note with several facts, and what replaced each."""

    @property
    def latest(self) -> list[Observation]:
        """The latest observation of each agent that supports it."""
        return [support.latest for support in self.supports.values()] or self.members[:1]

    @property
    def last_seen(self) -> datetime:
        return max(observation.observed_at for observation in self.latest)

    @property
    def expires_at(self) -> datetime | None:
        """When its last supporting observation expires, if all of them do."""
        ends = [observation.expires_at for observation in self.latest]
        return None if None in ends else max(self.valid_from, *filter(None, ends))
