"""What callers may ask of records, and the protocol of a backend that answers."""

import hashlib
import json
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from accord.memory.inputs import MAX_NAME_LENGTH, Duration, Input, Instant, Name, PastInstant, check_json
from accord.memory.leases import LeaseBackend
from accord.memory.records.values import Action, Escalation, Interface, MergeRule, Record, Remedy, Rule

MAX_RECORD_BYTES = 256 * 1024
MAX_NAMES = 4096


def check_fields(fields: Any) -> Any:
    return check_json(fields, MAX_RECORD_BYTES)


def _check_names(fields: dict[str, Any]) -> dict[str, Any]:
    if any(not name.strip() or len(name) > MAX_NAME_LENGTH for name in fields):
        raise ValueError(f"has a name that is empty or longer than {MAX_NAME_LENGTH} characters; rename it")
    return fields


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _check_prefix(prefix: object) -> Any:
    return check_json(prefix, 4 * MAX_NAME_LENGTH + 1)


Count = Annotated[int, Field(strict=True, ge=0, lt=2**63)]
Positive = Annotated[Count, Field(ge=1)]
Prefix = Annotated[str, Field(strict=True), BeforeValidator(_check_prefix)]


class Write(Input):
    """One conditional write."""

    action: Action
    name: Name
    agent: Name
    fields: Annotated[dict[str, Any], BeforeValidator(check_fields), AfterValidator(_check_names)]
    """For a patch, only those to set."""
    remove: list[Name] = Field(default_factory=list, max_length=MAX_NAMES)
    version: Positive | None = None
    lease: Positive | None = None
    key: Name | None = None
    read_at: Instant | None = None
    observed_at: PastInstant | None = None
    interface: Interface = "python"
    remedy: Remedy | None = None
    """How it came from a write that was refused."""
    merged_on: dict[Name, Positive] = Field(default_factory=dict, max_length=MAX_NAMES)
    """Fields whose values a merge function made, each with the later version that it took in."""
    intent: Name | None = None
    """What `key` stands for, where a retry may well have another body."""

    @model_validator(mode="after")
    def _is_conditional(self) -> Self:
        if self.action == "create" and self.version is not None:
            raise ValueError("create takes no version; use patch or replace to change a record")
        if self.action != "create" and self.version is None:
            raise ValueError("version is required; read the record and pass its version")
        if self.action != "patch" and self.remove:
            raise ValueError(f"{self.action} takes no remove; use patch")
        if self.action == "patch" and not self.fields and not self.remove:
            raise ValueError("the patch is empty; give a field to set or to remove")
        if both := self.fields.keys() & self.remove:
            raise ValueError(f"{min(both)!r} is both set and removed; choose one")
        return self

    def purpose(self) -> str:
        """Equal for a write and its retry."""
        body = (self.action, self.fields, sorted(self.remove), self.version, str(self.observed_at))
        return self.intent or digest(*body)


class Lookup(Input):
    name: Name
    version: Positive | None = None


class History(Input):
    name: Name
    after: Count = 0
    """A version."""
    limit: Positive | None = None


class RecordListing(Input):
    prefix: Prefix = ""
    after: Name | None = None
    limit: Positive | None = None


class Declaration(Input):
    """Puts a rule in force, or with `drop` ends it."""

    glob: Name
    fields: list[Name] = Field(max_length=MAX_NAMES)
    kind: Literal["couple", MergeRule]
    drop: StrictBool = False
    agent: Name

    @model_validator(mode="after")
    def _names_enough_fields(self) -> Self:
        if self.kind == "couple" and len(set(self.fields)) < 2:
            raise ValueError("a coupled group needs at least two different fields")
        if self.kind != "couple" and len(self.fields) != 1:
            raise ValueError("a merge rule is for one field; declare each on its own")
        return self


class NewLease(Input):
    name: Name
    agent: Name
    ttl: Duration


class HeldLease(Input):
    name: Name
    agent: Name
    lease: Positive


class Renewal(NewLease, HeldLease):
    pass


class Closing(Input):
    id: Name
    agent: Name


class Budget(Input):
    replans: Count


class RecordBackend(Protocol):
    @property
    def leases(self) -> LeaseBackend: ...

    def get(self, request: Lookup) -> Record: ...

    def history(self, request: History) -> list[Record]: ...

    def listing(self, request: RecordListing) -> list[Record]: ...

    def write(self, write: Write) -> Record:
        """Create, patch, replace or delete. Raises Conflict once it has been logged."""

    def rules(self) -> list[Rule]: ...

    def declare(self, declaration: Declaration) -> None: ...

    def escalate(self, write: Write) -> Escalation:
        """Leave a patch that was refused for a person to settle."""

    def escalations(self) -> list[Escalation]: ...

    def close(self, closing: Closing) -> Escalation: ...
