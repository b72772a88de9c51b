"""Decides what a write comes to. The caller holds the log's lock, and appends the result."""

from typing import Any

from accord.memory.errors import InvalidInput, KeyReused
from accord.memory.events import Draft, Event
from accord.memory.log import key_digest
from accord.memory.records.conflict import Conflict
from accord.memory.records.events import Escalated, Refused, Written
from accord.memory.records.merging import Merge, differences, merge
from accord.memory.records.requests import Write, check_fields
from accord.memory.records.state import State
from accord.memory.records.values import Fields


def earlier(state: State, write: Write) -> Event | None:
    """The event of the write that this one retries, if it does."""
    digest = key_digest(Draft(Written.type, write.agent, {}, key=write.key))
    event = state.log.keyed(state.connection, [digest]).get(digest) if digest else None
    if event is None:
        return None
    first = Written.of(event) if event.type == Written.type and event.payload is not None else None
    if first is None or (first.name, first.purpose) != (write.name, write.purpose()):
        raise KeyReused(f"key {write.key!r} was used for other content by {write.agent!r}; choose a new key")
    return event


def decide(state: State, write: Write) -> Draft | Conflict:
    event = state.event(write.name)
    if event is None:
        if write.action != "create":
            raise state.missing(f"record {write.name!r}")
        return _written(state, write, None, write.fields)
    current = Written.of(event)
    if current.action == "delete":
        if write.action == "create":
            return _written(state, write, current, write.fields)
        if write.version == current.version:
            raise state.missing(f"record {write.name!r}")
    elif write.action == "patch" and current.created <= (write.version or 0) <= current.version:
        return _patch(state, write, event, current)
    elif write.version == current.version:
        return _written(state, write, current, {} if write.action == "delete" else write.fields)
    return _conflict(state, write, event, Merge())


def refusal(state: State, write: Write, conflict: Conflict) -> Draft:
    return Refused(
        **_attempt(state, write),
        version=conflict.version,
        changed=list(conflict.changed),
        clashing=conflict.clashing,
    ).by(write.agent)


def escalation(state: State, write: Write) -> Draft:
    if write.action != "patch" or write.version is None:
        raise InvalidInput(f"a {write.action} cannot be escalated; escalate a patch")
    if (event := state.event(write.name)) is None:
        raise state.missing(f"record {write.name!r}")
    conflict = _conflict(state, write, event, Merge())
    return Escalated(
        name=write.name,
        interface=write.interface,
        changes=write.fields,
        remove=write.remove,
        read_version=write.version,
        version=conflict.version,
        changed=conflict.changed,
        changed_by=conflict.changed_by,
    ).by(write.agent)


def _patch(state: State, write: Write, event: Event, current: Written) -> Draft | Conflict:
    rules = [rule for rule in state.rules() if rule.covers(write.name)]
    dated = {rule.fields[0] for rule in rules if rule.kind == "latest"}
    changes = state.changes_to(write.name, dated & write.fields.keys())
    base = current
    if write.version and write.version < current.version:
        changes |= state.changes_since(write.name, write.version)
        if any(rule.kind in ("add", "append") for rule in rules):
            base = Written.of(state.event(write.name, write.version) or event)
    merged = merge(write, base.fields, current.fields, changes, rules)
    if merged.barred or merged.overlapping:
        return _conflict(state, write, event, merged)
    fields = current.fields | merged.values
    for name in write.remove:
        fields.pop(name, None)
    try:
        check_fields(fields)
    except ValueError as error:
        raise InvalidInput(f"with this patch, record {write.name!r} {error}") from None
    return _written(state, write, current, fields, merged)


def _written(
    state: State, write: Write, current: Written | None, fields: Fields, merged: Merge | None = None
) -> Draft:
    merged = merged or Merge()
    last = current.version if current else state.floor()
    written = Written(
        **_attempt(state, write),
        version=last + 1,
        created=current.created if current and write.action != "create" else last + 1,
        fields=fields,
        changed=sorted(differences(current.fields if current else {}, fields) | merged.observed),
        # What a merge function took in was counted as a conflict when the patch was first refused.
        merged=write.action == "patch" and max([write.version or 0, *write.merged_on.values()]) < last,
        outdated=merged.outdated or None,
        purpose=write.purpose() if write.key else None,
    )
    return written.by(write.agent)._replace(observed_at=write.observed_at, key=write.key)


def _conflict(state: State, write: Write, event: Event, merged: Merge) -> Conflict:
    current = Written.of(event)
    # Whoever names no version, or one that has never been, has seen nothing of the record.
    seen = write.version if write.version and write.version <= current.version else current.created - 1
    changes = dict(sorted(state.changes_since(write.name, seen).items()))
    return Conflict(
        name=write.name,
        read_version=write.version,
        version=current.version,
        agent=event.agent,
        changed={name: current.fields.get(name) for name in changes},
        changed_by={name: change.agent for name, change in changes.items()},
        removed=[name for name in changes if name not in current.fields],
        clashing=sorted(merged.overlapping | merged.barred),
        mergeable=bool(merged.overlapping) and not merged.barred,
        deleted=current.action == "delete",
    )


def _attempt(state: State, write: Write) -> dict[str, Any]:
    return {
        "name": write.name,
        "action": write.action,
        "interface": write.interface,
        "read_version": write.version,
        "seconds": max(0.0, (state.now - write.read_at).total_seconds()) if write.read_at else None,
        "remedy": write.remedy,
    }
