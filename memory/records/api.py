"""`store.records`: state that is edited in place, where no update can be lost.

Plans and merge functions are the caller's code, so no transaction is open while they run.
"""

import builtins
import inspect
import random
import time
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from datetime import timedelta
from enum import Enum
from typing import Any, Required, TypedDict, Unpack

from accord.memory.errors import InvalidInput
from accord.memory.inputs import checked
from accord.memory.leases import Grant, Lease
from accord.memory.records import requests
from accord.memory.records.merging import differences
from accord.memory.records.requests import Lookup, RecordBackend, Write
from accord.memory.records.values import Action, Conflict, Escalation, Interface, MergeRule, Record, Rule
from accord.memory.times import When

Seconds = timedelta | float | str
MERGE_TRIES = 3
FIRST_PAUSE, LONGEST_PAUSE = 0.02, 2.0

Changes = Mapping[str, Any] | None
Plan = Callable[[Record, Conflict | None], Changes] | Callable[[Record], Changes]
MergeFunction = Callable[[str, Any, Any, Any], Any]
"""(field, value as read, the writer's, the current) to the merged value, or NotImplemented."""


class _Marker(Enum):
    REMOVE = "REMOVE"


REMOVE = _Marker.REMOVE
"""In a plan's changes, the value that removes a field."""


class WriteOptions(TypedDict, total=False):
    agent: Required[str]
    lease: Lease | int | None
    key: str | None
    read_at: When | None
    observed_at: When | None


class EditOptions(WriteOptions):
    version: int


class Records:
    """Checks arguments and runs callbacks. The rest is up to the backend, which may be remote."""

    def __init__(self, backend: RecordBackend, interface: Interface = "python") -> None:
        self.backend = backend
        self._interface = interface

    def via(self, interface: Interface) -> "Records":
        """The same records, with writes counted under another interface."""
        return Records(self.backend, interface)

    def get(self, name: str, *, version: int | None = None) -> Record:
        """The current version, never stale, or an old one."""
        return self.backend.get(checked(requests.Lookup, {"name": name, "version": version}))

    def history(self, name: str, *, after: int = 0, limit: int | None = None) -> builtins.list[Record]:
        """The versions after `after`, oldest first, deletions included."""
        request = checked(requests.History, {"name": name, "after": after, "limit": limit})
        return self.backend.history(request)

    def list(
        self, prefix: str = "", *, after: str | None = None, limit: int | None = None
    ) -> builtins.list[Record]:
        """The records whose names start with `prefix`, by name."""
        request = checked(requests.RecordListing, {"prefix": prefix, "after": after, "limit": limit})
        return self.backend.listing(request)

    def create(self, name: str, fields: Mapping[str, Any], **options: Unpack[WriteOptions]) -> Record:
        """Raises Conflict if the record exists."""
        return self.backend.write(self._write("create", name, fields, options))

    def patch(
        self,
        name: str,
        changes: Mapping[str, Any] | None = None,
        *,
        remove: Sequence[str] = (),
        merge: MergeFunction | None = None,
        **options: Unpack[EditOptions],
    ) -> Record:
        """Set and remove fields. Merges with what changed since `version`, or raises Conflict."""
        _require_callable(merge=merge)
        write = self._write("patch", name, {} if changes is None else changes, options, remove)
        return _write_merging(self.backend, write, merge)

    def replace(self, name: str, fields: Mapping[str, Any], **options: Unpack[EditOptions]) -> Record:
        """Raises Conflict unless `version` is the current one."""
        return self.backend.write(self._write("replace", name, fields, options))

    def delete(self, name: str, **options: Unpack[EditOptions]) -> Record:
        """Raises Conflict unless `version` is the current one. The history stays."""
        return self.backend.write(self._write("delete", name, {}, options))

    def update(
        self,
        name: str,
        plan: Plan,
        *,
        replans: int = 2,
        merge: MergeFunction | None = None,
        on_escalation: Callable[[Escalation], object] | None = None,
        **options: Unpack[WriteOptions],
    ) -> Record | None:
        """Patch with what `plan(record, conflict)` returns, and ask it again after a conflict.

        Returns None if the plan gives up by returning None. Once `replans` are spent, the case is
        escalated and the last Conflict is raised.
        """
        _require_callable(plan=plan or False, merge=merge, on_escalation=on_escalation)
        if "version" in options:
            raise InvalidInput("update takes no version; it reads the record itself")
        budget = checked(requests.Budget, {"replans": replans})
        template = self._write("create", name, {}, options)
        return _update(self.backend, template, plan, budget.replans, merge, on_escalation)

    def couple(self, glob: str, fields: Sequence[str], *, agent: str, drop: bool = False) -> None:
        """In records named like `glob`, a change to one of `fields` conflicts with a write to another."""
        values = {"glob": glob, "fields": fields, "kind": "couple", "drop": drop, "agent": agent}
        self.backend.declare(checked(requests.Declaration, values))

    def merge_rule(self, glob: str, field: str, rule: MergeRule, *, agent: str, drop: bool = False) -> None:
        """In records named like `glob`, concurrent patches of `field` merge by `rule`."""
        values = {"glob": glob, "fields": [field], "kind": rule, "drop": drop, "agent": agent}
        self.backend.declare(checked(requests.Declaration, values))

    def rules(self) -> builtins.list[Rule]:
        """The coupled groups and merge rules in force."""
        return self.backend.rules()

    def lease(self, name: str, *, ttl: Seconds = 60, agent: str) -> Lease:
        """Keep other writers out for `ttl` seconds from now, or until the end of a `with` block."""
        request = checked(requests.NewLease, {"name": name, "ttl": ttl, "agent": agent})
        leases = self.backend.leases
        return Lease(leases, leases.acquire(request.name, request.agent, request.ttl), request.ttl)

    def renew(self, name: str, lease: Lease | int, *, ttl: Seconds = 60, agent: str) -> Grant:
        request = checked(
            requests.Renewal, {"name": name, "lease": _token(lease), "ttl": ttl, "agent": agent}
        )
        return self.backend.leases.renew(request.name, request.agent, request.lease, request.ttl)

    def release(self, name: str, lease: Lease | int, *, agent: str) -> bool:
        """End a lease, and say whether it still held."""
        request = checked(requests.HeldLease, {"name": name, "lease": _token(lease), "agent": agent})
        return self.backend.leases.release(request.name, request.agent, request.lease)

    def escalations(self) -> builtins.list[Escalation]:
        """The open escalations, oldest first."""
        return self.backend.escalations()

    def close_escalation(self, id: str, *, agent: str) -> Escalation:
        """Mark it as dealt with. The record is not changed."""
        return self.backend.close(checked(requests.Closing, {"id": id, "agent": agent}))

    def _write(
        self, action: Action, name: str, fields: object, options: Mapping[str, Any], remove: object = ()
    ) -> requests.Write:
        known = [*EditOptions.__annotations__]
        if unknown := options.keys() - known:
            raise InvalidInput(f"{min(unknown)!r} is not a known name; use {', '.join(known)}")
        fixed = {"action": action, "name": name, "remove": remove, "interface": self._interface}
        fields = dict(fields) if isinstance(fields, Mapping) else fields
        return checked(
            requests.Write, {**options, **fixed, "fields": fields, "lease": _token(options.get("lease"))}
        )


def _token(lease: object) -> object:
    return lease.token if isinstance(lease, Lease | Grant) else lease


def _require_callable(**functions: object) -> None:
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise InvalidInput(f"{name} must be a function")


def _write_merging(backend: RecordBackend, write: Write, merge: MergeFunction | None) -> Record:
    """Write, and have `merge` settle the fields that someone else has set too."""
    attempt, tries = write, 0
    while True:
        try:
            return backend.write(attempt)
        except Conflict as conflict:
            tries += 1
            if merge is None or not conflict.mergeable or tries > MERGE_TRIES:
                raise
            base = backend.get(Lookup(name=write.name, version=write.version)).fields
            merged = {
                name: merge(name, base.get(name), deepcopy(write.fields[name]), conflict.changed[name])
                for name in conflict.clashing
            }
            if any(value is NotImplemented for value in merged.values()):
                raise
            # The version stays the one that was read: only the merged fields have seen a later one.
            merged_on = attempt.merged_on | dict.fromkeys(merged, conflict.version)
            changes = {"fields": attempt.fields | merged, "merged_on": merged_on, "remedy": "merge"}
            attempt = checked(Write, dict(write) | changes | {"intent": write.purpose()}, "after merging, ")


def _update(
    backend: RecordBackend,
    template: Write,
    plan: Plan,
    replans: int,
    merge: MergeFunction | None,
    on_escalation: Callable[[Escalation], object] | None,
) -> Record | None:
    """`template` has the name, the agent and the options of each write."""
    conflict, pause = None, FIRST_PAUSE
    for _ in range(replans + 1):
        if conflict:
            # Writers who lost together would otherwise read together, and all but one lose again.
            time.sleep(random.SystemRandom().uniform(0, pause))
            pause = min(4 * pause, LONGEST_PAUSE)
        record = backend.get(Lookup(name=template.name))
        if not (changes := _ask(plan, record, conflict)):
            return None
        planned = {
            "action": "patch",
            "fields": {name: value for name, value in changes.items() if value is not REMOVE},
            "remove": [name for name, value in changes.items() if value is REMOVE],
            "version": record.version,
            "read_at": record.read_at,
            "remedy": "replan" if conflict else None,
            "intent": "update",
        }
        write = checked(Write, dict(template) | planned, "in the plan, ")
        try:
            return _write_merging(backend, write, merge)
        except Conflict as refused:
            conflict = refused
        if conflict.deleted:
            raise conflict
    assert conflict is not None
    escalation = backend.escalate(write)
    conflict.escalation = escalation.id
    if on_escalation:
        on_escalation(escalation)
    raise conflict


def _ask(plan: Callable[..., object], record: Record, conflict: Conflict | None) -> Changes:
    given = deepcopy(record)
    changes = plan(given, conflict) if _takes_conflict(plan) else plan(given)
    if changes is None and differences(record.fields, given.fields):
        raise InvalidInput("the plan edited the record and returned None; return the changes as a dict")
    if changes is given.fields:
        return given.fields | dict.fromkeys(record.fields.keys() - given.fields.keys(), REMOVE)
    if not isinstance(changes, Mapping | None):
        raise InvalidInput(f"the plan returned {type(changes).__name__}; return a dict of changes, or None")
    return changes


def _takes_conflict(plan: Callable[..., object]) -> bool:
    signature = inspect.signature(plan)
    try:
        *_, receiver = signature.bind(None, None).arguments
    except TypeError:
        return False
    # In `lambda record, step=step: ...` the second parameter is not meant for a conflict.
    default = signature.parameters[receiver].default
    return default is None or default is inspect.Parameter.empty
