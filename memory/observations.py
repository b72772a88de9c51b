"""What agents say."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True, slots=True)
class Claim:
    """The structure of a note. Set `many` for an attribute that takes several values at once."""

    subject: str
    attribute: str
    value: bool | int | float | str
    many: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """One attributed note, as the log holds it."""

    id: str
    position: int
    text: str
    agent: str
    observed_at: datetime
    recorded_at: datetime
    session: str | None = None
    expires_at: datetime | None = None
    claim: Claim | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    confidence: float | None = None
    derived_from: list[str] = field(default_factory=list)
