"""`store.records`: state that is edited in place, where no update can be lost."""

import builtins
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Required, TypedDict, Unpack

from accord.memory.errors import InvalidInput
from accord.memory.inputs import checked
from accord.memory.leases import Grant, Lease
from accord.memory.records import planning, requests
from accord.memory.records.planning import MergeFunction, Plan
from accord.memory.records.primitives import Primitives
from accord.memory.records.values import Action, Escalation, Interface, MergeRule, Record, Rule
from accord.options import When

Seconds = timedelta | float | str


class WriteOptions(TypedDict, total=False):
    agent: Required[str]
    lease: Lease | int | None
    key: str | None
    read_at: When | None
    observed_at: When | None


class EditOptions(WriteOptions):
    version: int


class Records:
    """Checks arguments and runs callbacks. The rest is the primitives', wherever they run."""

    def __init__(self, primitives: Primitives, interface: Interface = "python") -> None:
        self.primitives = primitives
        self._interface = interface

    def via(self, interface: Interface) -> "Records":
        """The same records, with writes counted under another interface."""
        return Records(self.primitives, interface)

    def get(self, name: str, *, version: int | None = None) -> Record:
        """The current version, never stale, or an old one."""
        return self.primitives.get(checked(requests.Lookup, {"name": name, "version": version}))

    def history(self, name: str, *, after: int = 0, limit: int | None = None) -> builtins.list[Record]:
        """The versions after `after`, oldest first, deletions included."""
        asked = checked(requests.History, {"name": name, "after": after, "limit": limit})
        return self.primitives.history(asked)

    def list(
        self, prefix: str = "", *, after: str | None = None, limit: int | None = None
    ) -> builtins.list[Record]:
        """The records whose names start with `prefix`, by name."""
        asked = checked(requests.Listing, {"prefix": prefix, "after": after, "limit": limit})
        return self.primitives.listing(asked)

    def create(self, name: str, fields: Mapping[str, Any], **options: Unpack[WriteOptions]) -> Record:
        """Raises Conflict if the record exists."""
        return self.primitives.write(self._write("create", name, fields, options))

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
        return planning.write_merging(self.primitives, write, merge)

    def replace(self, name: str, fields: Mapping[str, Any], **options: Unpack[EditOptions]) -> Record:
        """Raises Conflict unless `version` is the current one."""
        return self.primitives.write(self._write("replace", name, fields, options))

    def delete(self, name: str, **options: Unpack[EditOptions]) -> Record:
        """Raises Conflict unless `version` is the current one. The history stays."""
        return self.primitives.write(self._write("delete", name, {}, options))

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
        return planning.update(self.primitives, template, plan, budget.replans, merge, on_escalation)

    def couple(self, glob: str, fields: Sequence[str], *, agent: str, drop: bool = False) -> None:
        """In records named like `glob`, a change to one of `fields` conflicts with a write to another."""
        values = {"glob": glob, "fields": fields, "kind": "couple", "drop": drop, "agent": agent}
        self.primitives.declare(checked(requests.Declaration, values))

    def merge_rule(self, glob: str, field: str, rule: MergeRule, *, agent: str, drop: bool = False) -> None:
        """In records named like `glob`, concurrent patches of `field` merge by `rule`."""
        values = {"glob": glob, "fields": [field], "kind": rule, "drop": drop, "agent": agent}
        self.primitives.declare(checked(requests.Declaration, values))

    def rules(self) -> builtins.list[Rule]:
        """The coupled groups and merge rules in force."""
        return self.primitives.rules()

    def lease(self, name: str, *, ttl: Seconds = 60, agent: str) -> Lease:
        """Keep other writers out for `ttl` seconds from now, or until the end of a `with` block."""
        asked = checked(requests.NewLease, {"name": name, "ttl": ttl, "agent": agent})
        leases = self.primitives.leases
        return Lease(leases, leases.acquire(asked.name, asked.agent, asked.ttl), asked.ttl)

    def renew(self, name: str, lease: Lease | int, *, ttl: Seconds = 60, agent: str) -> Grant:
        asked = checked(requests.Renewal, {"name": name, "lease": _token(lease), "ttl": ttl, "agent": agent})
        return self.primitives.leases.renew(asked.name, asked.agent, asked.lease, asked.ttl)

    def release(self, name: str, lease: Lease | int, *, agent: str) -> bool:
        """End a lease, and say whether it still held."""
        asked = checked(requests.HeldLease, {"name": name, "lease": _token(lease), "agent": agent})
        return self.primitives.leases.release(asked.name, asked.agent, asked.lease)

    def escalations(self) -> builtins.list[Escalation]:
        """Those that are open, oldest first."""
        return self.primitives.escalations()

    def close_escalation(self, id: str, *, agent: str) -> Escalation:
        """Mark it as dealt with. The record is not changed."""
        return self.primitives.close(checked(requests.Closing, {"id": id, "agent": agent}))

    def _write(
        self, action: Action, name: str, fields: object, options: Mapping[str, Any], remove: object = ()
    ) -> requests.Write:
        known = [*EditOptions.__annotations__]
        if unknown := options.keys() - known:
            raise InvalidInput(f"{min(unknown)!r} is not a known name; use {', '.join(known)}")
        own = {"action": action, "name": name, "remove": remove, "interface": self._interface}
        fields = dict(fields) if isinstance(fields, Mapping) else fields
        return checked(
            requests.Write, {**options, **own, "fields": fields, "lease": _token(options.get("lease"))}
        )


def _token(lease: object) -> object:
    return lease.token if isinstance(lease, Lease | Grant) else lease


def _require_callable(**functions: object) -> None:
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise InvalidInput(f"{name} must be a function")
