"""What a reader gets back."""

from dataclasses import dataclass, field
from datetime import datetime

from accord.memory.events import Status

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
    includes: list[Rival] = field(default_factory=list)
    """On a hit: shorter memories that this one says in full."""
    record: str | None = None
    """On a hit that is a record's current content: the record's name."""
    score: float | None = None
