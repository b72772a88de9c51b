"""Answers to a conflict that run the caller's code. No transaction is open while it runs."""

import inspect
import random
import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from enum import Enum
from typing import Any

from accord.memory.errors import InvalidInput
from accord.memory.inputs import checked
from accord.memory.records.conflict import Conflict
from accord.memory.records.merging import differences
from accord.memory.records.primitives import Primitives
from accord.memory.records.requests import Lookup, Write
from accord.memory.records.values import Escalation, Record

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


def write_merging(store: Primitives, write: Write, merge: MergeFunction | None) -> Record:
    """Write, and have `merge` settle the fields that someone else has set too."""
    attempt, tries = write, 0
    while True:
        try:
            return store.write(attempt)
        except Conflict as conflict:
            tries += 1
            if merge is None or not conflict.mergeable or tries > MERGE_TRIES:
                raise
            base = store.get(Lookup(name=write.name, version=write.version)).fields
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


def update(
    store: Primitives,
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
        record = store.get(Lookup(name=template.name))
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
            return write_merging(store, write, merge)
        except Conflict as refused:
            conflict = refused
        if conflict.deleted:
            raise conflict
    assert conflict is not None
    escalation = store.escalate(write)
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
