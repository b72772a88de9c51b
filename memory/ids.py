"""Ids of observations (`o12-3fa9c1`) and memories (`m12-3fa9c1`).

The number is the observation's position. The rest comes from the moment it was recorded, so that an id
from another store or namespace is not mistaken for a local one. A memory is named after its first
observation, so its id can be followed to whichever memory holds that observation now.
"""

import re
from datetime import datetime

from accord.memory.errors import InvalidInput
from accord.memory.times import to_micros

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
