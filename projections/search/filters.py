"""Which observations a recall may use."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from accord.memory.errors import InvalidInput
from accord.memory.observations import Observation

_RANGES = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_OPERATORS = ("eq", "ne", "in", "nin", *_RANGES)


@dataclass(frozen=True, slots=True)
class Condition:
    """One test of one metadata field. A field that is absent counts as null."""

    key: str
    operator: str
    operand: Any

    def holds(self, value: Any) -> bool:
        if self.operator in _RANGES:
            return _kind(value) == _kind(self.operand) and _RANGES[self.operator](value, self.operand)
        options = self.operand if self.operator in ("in", "nin") else [self.operand]
        members = [value, *value] if isinstance(value, list) else [value]
        found = any(_kind(one) == _kind(other) and one == other for one in members for other in options)
        return found == (self.operator in ("eq", "in"))


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Every filter that is set must hold. Times are inclusive, and a note needs all of `tags`."""

    agent: str | None = None
    session: str | None = None
    tags: Sequence[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    where: Mapping[str, Any] | None = None
    as_of: datetime | None = None
    known_at: datetime | None = None
    conditions: tuple[Condition, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.tags, str):
            object.__setattr__(self, "tags", [self.tags])
        object.__setattr__(self, "conditions", () if self.where is None else _parse(self.where))

    def matches(self, observation: Observation) -> bool:
        return (
            self.agent in (None, observation.agent)
            and self.session in (None, observation.session)
            and all(tag in observation.tags for tag in self.tags or ())
            and (self.since is None or observation.observed_at >= self.since)
            and all(end is None or observation.observed_at <= end for end in (self.until, self.as_of))
            and (self.known_at is None or observation.recorded_at <= self.known_at)
            and all(test.holds(lookup(observation.metadata, test.key)) for test in self.conditions)
        )


def lookup(metadata: Any, key: str) -> Any:
    """The field called `key`; failing that, dots lead into nested objects."""
    if not isinstance(metadata, dict):
        return None
    head, dot, rest = key.partition(".")
    return lookup(metadata.get(head), rest) if dot and key not in metadata else metadata.get(key)


def _parse(where: Mapping[str, Any]) -> tuple[Condition, ...]:
    if not isinstance(where, Mapping):
        raise InvalidInput('where must map fields to conditions, such as {"size": {"$gte": 10}}.')
    conditions = []
    for key, wanted in where.items():
        if not isinstance(key, str) or key.startswith("$"):
            raise InvalidInput(f'where: {key!r} is not a field. Write {{"field": {{"$operator": value}}}}.')
        tests = wanted if isinstance(wanted, Mapping) else {"eq": wanted}
        if not tests:
            raise InvalidInput(f"where: {key!r} has no condition. Give a value or an operator.")
        conditions += [_condition(key, name, operand) for name, operand in tests.items()]
    return tuple(conditions)


def _condition(key: str, name: object, operand: Any) -> Condition:
    bare = str(name).removeprefix("$")
    if bare not in _OPERATORS:
        known = ", ".join(f"${known}" for known in _OPERATORS)
        raise InvalidInput(f"where: unknown operator {name!r} for {key!r}. Use one of {known}.")
    if isinstance(operand, tuple | set | frozenset):
        operand = list(operand)
    needs: dict[str, Callable[[], bool]] = {
        "a JSON value": lambda: _is_json(operand),
        "a list": lambda: bare not in ("in", "nin") or isinstance(operand, list),
        "a number or a string": lambda: bare not in _RANGES or _kind(operand) in (float, str),
    }
    for need, met in needs.items():
        if not met():
            raise InvalidInput(f"where: ${bare} for {key!r} needs {need}, not {operand!r:.60}.")
    return Condition(key, bare, operand)


def _is_json(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return math.isfinite(value) if isinstance(value, float) else value is None or isinstance(value, str | int)


def _kind(value: Any) -> type:
    """The JSON type, in which true is not 1 but 1 is 1.0."""
    return next((json for python, json in _KINDS if isinstance(value, python)), type(value))


_KINDS = ((bool, bool), (int, float), (float, float), (str, str))
