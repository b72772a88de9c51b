"""What the records' operations return and raise."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from accord.memory.errors import AccordError

Fields = dict[str, Any]
Action = Literal["create", "patch", "replace", "delete"]
Interface = Literal["python", "cli", "http", "mcp"]
MergeRule = Literal["append", "add", "latest"]
Remedy = Literal["replan", "merge"]


@dataclass(frozen=True, kw_only=True)
class Record:
    """One version of a record."""

    name: str
    version: int
    fields: Fields
    changed: list[str]
    """The fields that this version set or removed."""
    deleted: bool
    agent: str
    position: int
    observed_at: datetime
    recorded_at: datetime
    read_at: datetime = field(compare=False)
    """By the database's clock. Hand it back with a write, so that a conflict is logged with its interval."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A coupled group, or one field's merge rule, for the records whose names match `glob`."""

    glob: str
    fields: list[str]
    kind: Literal["couple"] | MergeRule

    def covers(self, name: str) -> bool:
        return fnmatchcase(name, self.glob)


@dataclass(frozen=True, kw_only=True)
class Escalation:
    """A change that kept conflicting and was not written. It is open until someone resolves it."""

    kind: Literal["escalation"] = "escalation"
    id: str
    name: str
    agent: str
    escalated_at: datetime
    changes: Fields
    """What the agent last tried to set."""
    remove: list[str]
    read_version: int
    version: int
    changed: Fields
    """What others had changed between those two versions."""
    changed_by: dict[str, str]


_FIELDS_SHOWN = 8
_VALUE_SHOWN = 80


@dataclass(kw_only=True, eq=False)
class Conflict(AccordError):
    """Nothing was written. Decide again with what has changed, then write on `version`."""

    name: str
    read_version: int | None
    """None for a `create`."""
    version: int
    """The current one."""
    agent: str
    """Who wrote the current version."""
    changed: Fields
    """Every field changed since the read, with its current value: None if it is in `removed`."""
    changed_by: dict[str, str]
    """Who last changed each of those."""
    removed: list[str]
    clashing: list[str]
    """The fields of the refused patch that stood in the way."""
    mergeable: bool
    """Whether a new value for each clashing field would settle it."""
    deleted: bool
    escalation: str | None = None
    """The escalation's id, once `update` has spent its budget."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(**data)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)

    def __str__(self) -> str:
        if self.deleted:
            return f"nothing was written: {self.agent!r} deleted {self.name!r}; create it again if needed"
        cause = "exists" if self.read_version is None else f"was read at version {self.read_version}"
        changes = [self._describe(field) for field in list(self.changed)[:_FIELDS_SHOWN]]
        if len(self.changed) > _FIELDS_SHOWN:
            changes.append(f"{len(self.changed) - _FIELDS_SHOWN} more fields changed")
        remedy = f"decide again with these values and write on version {self.version}"
        return (
            f"nothing was written: {self.name!r} {cause} and is now at version {self.version} "
            f"({', '.join(changes) or f'{self.agent!r} changed no field'}); "
            + (f"it was escalated as {self.escalation} for a person to settle" if self.escalation else remedy)
        )

    def _describe(self, field: str) -> str:
        agent = self.changed_by[field]
        if field in self.removed:
            return f"{agent!r} removed {field!r}"
        value = json.dumps(self.changed[field], ensure_ascii=False)
        return f"{agent!r} set {field!r} to {value[:_VALUE_SHOWN]}{'…' if len(value) > _VALUE_SHOWN else ''}"
