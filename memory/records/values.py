"""What the records' operations return."""

from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, Literal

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
