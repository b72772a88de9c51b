"""The records' events. Every type starts with `record_`, which an index on the log relies on."""

from datetime import datetime
from typing import ClassVar

from accord.memory.events import Body, Event
from accord.memory.observations import observation_id
from accord.memory.records.values import Action, Escalation, Fields, Interface, Record, Remedy, Rule


class Attempt(Body):
    name: str
    action: Action
    interface: Interface
    read_version: int | None = None
    seconds: float | None = None
    """From the read to the write, if the writer said when it read."""
    remedy: Remedy | None = None


class Written(Attempt):
    """A new version. It holds every field, so that any version is read in one step."""

    type: ClassVar[str] = "record_written"
    version: int
    created: int
    """The version of the latest `create`."""
    fields: Fields
    changed: list[str]
    merged: bool = False
    """It met a change that its writer had not seen, and was merged with it."""
    outdated: Fields | None = None
    """Values that lost to a later observation."""
    purpose: str | None = None
    """Tells a retry from another use of its key."""


class Refused(Attempt):
    type: ClassVar[str] = "record_refused"
    version: int
    changed: list[str]
    clashing: list[str]


class Escalated(Body):
    type: ClassVar[str] = "record_escalated"
    name: str
    interface: Interface
    changes: Fields
    remove: list[str]
    read_version: int
    version: int
    changed: Fields
    changed_by: dict[str, str]


class Closed(Body):
    type: ClassVar[str] = "record_escalation_closed"
    name: str
    escalation: int


class Declared(Body):
    type: ClassVar[str] = "record_rule_declared"
    rule: Rule
    drop: bool = False


def record_of(event: Event, read_at: datetime) -> Record:
    event.require_readable()
    written = Written.of(event)
    return Record(
        name=written.name,
        version=written.version,
        fields=written.fields,
        changed=written.changed,
        deleted=written.action == "delete",
        agent=event.agent,
        position=event.position,
        observed_at=event.observed_at,
        recorded_at=event.recorded_at,
        read_at=read_at,
    )


def escalation_of(event: Event) -> Escalation:
    return Escalation(
        id="e" + observation_id(event.position, event.recorded_at)[1:],
        agent=event.agent,
        escalated_at=event.recorded_at,
        **Escalated.of(event).model_dump(exclude={"interface"}),
    )


def names_escalation(id: object) -> bool:
    return isinstance(id, str) and id.startswith("e")
