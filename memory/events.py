"""Events and their payloads. An envelope never changes, and a payload can be erased.

Decisions hold positions and scores, never text. A statement is the set of observations that say the same
thing, and is named by the position of the first. The records' payloads are in `records/events.py`.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from accord.memory.errors import IncompatibleStore
from accord.memory.observations import position_of

OBSERVED = "observed"

# Raise a type's number when older code would misread its payload.
SCHEMA_VERSIONS = {
    OBSERVED: 1,
    "consolidated": 1,
    "rejudged": 1,
    "retracted": 1,
    "resolved": 1,
    "regrouped": 1,
    "rated": 1,
    "forgotten": 1,
    "configured": 1,
    "record_written": 1,
    "record_refused": 1,
    "record_escalated": 1,
    "record_escalation_closed": 1,
    "record_rule_declared": 1,
}


@dataclass(frozen=True, slots=True)
class Event:
    position: int
    type: str
    schema_version: int
    agent: str
    observed_at: datetime
    recorded_at: datetime
    key: str | None
    """A digest of the writer's idempotency key."""
    payload: dict[str, Any] | None
    """None once erased."""

    def require_readable(self) -> None:
        if self.schema_version > SCHEMA_VERSIONS.get(self.type, 0):
            raise IncompatibleStore(
                f"event {self.position} ({self.type}, schema {self.schema_version}) "
                "was written by a newer version of Accord; upgrade Accord"
            )


class Draft(NamedTuple):
    """An event before the log has given it a position."""

    type: str
    agent: str
    payload: dict[str, Any]
    observed_at: datetime | None = None
    key: str | None = None
    """The writer's idempotency key, as given."""


class Body(BaseModel):
    """The typed payload of one type of event."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    type: ClassVar[str]

    def by(self, agent: str) -> Draft:
        return Draft(self.type, agent, self.model_dump(mode="json", exclude_defaults=True))

    @classmethod
    def of(cls, event: Event) -> Self:
        try:
            return cls.model_validate(event.payload)
        except ValidationError:
            raise damaged(event.position) from None


def damaged(position: int) -> IncompatibleStore:
    return IncompatibleStore(f"event {position} has a damaged payload; restore the store from a backup")


Relation = Literal["same", "detail", "conflict", "unrelated"]
Side = Literal["first", "second"]
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Verdict:
    """How the judge relates a first observation to a second."""

    relation: Relation
    probability: float
    stage: str
    """The step of the judge that decided."""
    sure: bool = True
    """Doubt never merges and never hides: an unsure conflict leaves both notes standing."""
    fuller: Side | None = None
    """For `detail`: the note that says all that the other does, and more."""
    first_span: Span | None = None
    """For `conflict`: the characters contradicted, if the note also holds facts that the other lacks."""
    second_span: Span | None = None
    changed: Side | None = None
    """For `conflict`: the note whose state has ended, if the other reports that as a change."""


Status = Literal["pending", "current", "disputed", "superseded", "expired", "retracted"]


class Comparison(Body):
    first: int
    second: int
    verdict: Verdict

    @property
    def merges(self) -> bool:
        return self.verdict.relation == "same" and self.verdict.sure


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

    @property
    def twin(self) -> int | None:
        """The observation that it was merged with. Only the first comparison can have done that."""
        return self.comparisons[0].first if self.comparisons and self.comparisons[0].merges else None


def judge_of(version: str) -> str:
    """The LLM that settles doubts is named after a plus sign, and does not make it another judge."""
    return version.partition("+")[0]


class Rejudged(Body):
    """A batch of observations was judged again. Their new decisions are appended with this event."""

    type: ClassVar[str] = "rejudged"
    judge: str
    resume_at: int | None = None
    """The next observation to judge again, or None after the last."""
    withdrawn: tuple[tuple[int, int, int], ...] = ()
    """The verdicts that no longer hold: the two observations, and the position of the decision."""
    pending: dict[int, int | None] = Field(default_factory=dict)
    """The observations that the judge failed on, each with the statement that people put it in, if any."""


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
