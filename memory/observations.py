"""Observations, and the ids of observations (`o12-3fa9c1`) and memories (`m12-3fa9c1`).

An id's number is the observation's position. The rest comes from the moment it was recorded, so that an id
from another store or namespace is not mistaken for a local one. A memory is named after its first
observation, so its id can be followed to whichever memory holds that observation now.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from accord.memory.errors import InvalidInput
from accord.memory.times import to_micros


@dataclass(frozen=True, slots=True)
class Claim:
    """The structure of a note. `many` says whether the attribute takes several values at once.

    With None, the judge decides whether two values conflict.
    """

    subject: str
    attribute: str
    value: bool | int | float | str
    many: bool | None = False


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


_ID = re.compile(r"[om]([1-9][0-9]{0,17})-[0-9a-f]{6}")


def observation_id(position: int, recorded_at: datetime) -> str:
    return f"o{position}-{to_micros(recorded_at) & 0xFFFFFF:06x}"


def memory_id(observation: str) -> str:
    return "m" + observation[1:]


def names_memory(id: str) -> bool:
    return id.startswith("m")


def position_of(id: str) -> int:
    if isinstance(id, str) and (match := _ID.fullmatch(id)):
        return int(match[1])
    raise InvalidInput(f"{id!r:.60} is not an id; ids look like m12-3fa9c1 or o12-3fa9c1")
