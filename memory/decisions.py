"""The events that turn observations into memories. They hold positions and scores, never text.

A statement is the set of observations that say the same thing. It is named by the position of the first.
"""

from typing import ClassVar, Literal

from accord.memory.events import Body
from accord.memory.verdicts import Verdict

Status = Literal["pending", "current", "disputed", "superseded", "expired", "retracted"]


class Comparison(Body):
    first: int
    second: int
    verdict: Verdict


class Consolidated(Body):
    """The judge placed an observation, and emitted the memory that resulted."""

    type: ClassVar[str] = "consolidated"
    observation: int
    statement: int
    comparisons: tuple[Comparison, ...] = ()
    judge: str
    memory: str
    status: Status
    confidence: float


class Retracted(Body):
    type: ClassVar[str] = "retracted"
    observations: list[int]
    heir: int | None = None
    """An observation that stays in their memory, if any does."""


class Resolved(Body):
    type: ClassVar[str] = "resolved"
    winner: int
    losers: list[int]


class Regrouped(Body):
    """Someone merged or split memories. Each group is now one statement."""

    type: ClassVar[str] = "regrouped"
    action: Literal["merge", "split"]
    groups: list[list[int]]


class Configured(Body):
    type: ClassVar[str] = "configured"
    dispute_window: float
    """In seconds."""
