"""How a patch meets the changes that its writer has not seen. Pure rules, with no storage."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from accord.memory.records.requests import Write
from accord.memory.records.values import Fields, Rule


class Change(NamedTuple):
    """The last change to a field."""

    version: int
    agent: str
    observed_at: datetime
    dated: bool
    """Whether its writer gave `observed_at`."""


@dataclass
class Merge:
    """What a patch comes to, field by field."""

    values: Fields = field(default_factory=dict)
    outdated: Fields = field(default_factory=dict)
    observed: set[str] = field(default_factory=set)
    """Fields that hold a newer observation now, even if of the same value."""
    overlapping: set[str] = field(default_factory=set)
    """Both writers set these."""
    barred: set[str] = field(default_factory=set)
    """A removal or a coupled field stands in the way of these, whatever their values."""


def merge(
    write: Write, base: Fields, current: Fields, changes: Mapping[str, Change], rules: Sequence[Rule]
) -> Merge:
    """`base` is what the writer read. `changes` has the fields changed since, and the `latest` ones."""
    unseen = {name for name, change in changes.items() if change.version > (write.version or 0)}
    result = Merge(barred=_barred(write, current, unseen, rules))
    kinds = {rule.fields[0]: rule.kind for rule in rules if rule.kind != "couple"}
    for name, mine in write.fields.items():
        value = mine
        if name in write.merged_on:
            if name in unseen and changes[name].version > write.merged_on[name]:
                value = NotImplemented
        elif kinds.get(name) == "latest":
            if name in current and _is_outdated(write.observed_at, changes[name], name in unseen):
                result.outdated[name] = mine
                continue
            result.observed.add(name)
        elif name in unseen:
            value = _combine(kinds.get(name), name, base, mine, current.get(name))
        if value is NotImplemented:
            result.overlapping.add(name)
        else:
            result.values[name] = value
    return result


def differences(before: Fields, after: Fields) -> set[str]:
    shared = before.keys() & after.keys()
    return (before.keys() ^ after.keys()) | {name for name in shared if not same(before[name], after[name])}


def same(one: Any, other: Any) -> bool:
    # Python takes 1, 1.0 and True for equal. A reader of JSON does not.
    return one is other or json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _barred(write: Write, current: Fields, unseen: set[str], rules: Sequence[Rule]) -> set[str]:
    barred = unseen & {*write.remove, *(write.fields.keys() - current.keys())}
    written = {*write.fields, *write.remove}
    for group in (set(rule.fields) for rule in rules if rule.kind == "couple"):
        moved = group & unseen
        barred |= {name for name in group & written if moved - {name}}
    return barred


def _is_outdated(observed_at: datetime | None, change: Change, unseen: bool) -> bool:
    # A value that the writer has seen, and that nobody dated, has no claim to be the later one.
    return observed_at is not None and observed_at < change.observed_at and (unseen or change.dated)


def _combine(kind: str | None, name: str, base: Fields, mine: Any, theirs: Any) -> Any:
    if kind == "add":
        return _add(base.get(name, 0), mine, theirs)
    if kind == "append" and isinstance(mine, list | str):
        return _append(base.get(name, mine[:0]), mine, theirs)
    return NotImplemented


def _add(base: Any, mine: Any, theirs: Any) -> Any:
    types = {type(base), type(mine), type(theirs)}
    if types == {int}:
        return theirs + mine - base
    if types <= {int, float}:
        # In decimal, so that 0.1 and 0.2 make 0.3.
        return float(Decimal(repr(theirs)) + (Decimal(repr(mine)) - Decimal(repr(base))))
    return NotImplemented


def _append(base: Any, mine: Any, theirs: Any) -> Any:
    if type(base) is type(mine) is type(theirs) and same(mine[: len(base)], base):
        return theirs + mine[len(base) :]
    return NotImplemented
