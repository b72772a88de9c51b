"""Events: an envelope that never changes, and a payload that can be erased."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from accord.memory.errors import IncompatibleStore

# Raise a type's number when older code would misread its payload.
SCHEMA_VERSIONS = {
    "observed": 1,
    "consolidated": 1,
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
