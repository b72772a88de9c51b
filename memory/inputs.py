"""The types and limits from which each call's arguments are checked, alike for both databases."""

import json
import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
)

from accord.memory.errors import InvalidInput
from accord.memory.times import now, to_duration, to_instant

MAX_TEXT_BYTES = 64 * 1024
MAX_NAME_LENGTH = 256
MAX_JSON_BYTES = 64 * 1024
MAX_JSON_DEPTH = 16
CLOCK_SKEW = timedelta(minutes=5)


def _size(text: str) -> int:
    """The size in bytes of text that every database can hold."""
    if "\0" in text:
        raise ValueError("contains a NUL character; remove it")
    try:
        return len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise ValueError("contains a lone surrogate; send valid Unicode") from None


def check_text(text: str) -> str:
    if len(text) > MAX_TEXT_BYTES or _size(text) > MAX_TEXT_BYTES:
        raise ValueError(f"is longer than {MAX_TEXT_BYTES:,} bytes; split it")
    if not text or text.isspace():
        raise ValueError("must not be empty")
    return text


def _check_name(name: str) -> str:
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"is longer than {MAX_NAME_LENGTH} characters; shorten it")
    return check_text(name)


def check_json(value: Any, limit: int = MAX_JSON_BYTES) -> Any:
    """A copy of `value` as JSON will give it back. Stops as soon as a limit is passed."""
    size = 0

    def walk(item: Any, depth: int) -> None:
        nonlocal size
        size += (len(item) if len(item) > limit else _size(item)) + 1 if isinstance(item, str) else 2
        if size > limit:
            raise ValueError(f"is larger than {limit:,} bytes; send less")
        if isinstance(item, dict | list | tuple):
            if depth == MAX_JSON_DEPTH:
                raise ValueError(f"is nested more than {MAX_JSON_DEPTH} levels deep; flatten it")
            for member in item:
                walk(member, depth + 1)
                if isinstance(item, dict):
                    _check_key(member)
                    walk(item[member], depth + 1)
        else:
            _check_scalar(item)

    walk(value, 0)
    return json.loads(json.dumps(value))


def _check_key(key: object) -> None:
    if not isinstance(key, str):
        raise ValueError(f"has a key of type {type(key).__name__}; keys must be text")


def _check_scalar(item: object) -> None:
    if isinstance(item, float) and not math.isfinite(item):
        raise ValueError("contains NaN or infinity; send a finite number or None")
    if isinstance(item, int) and item.bit_length() > 128:
        raise ValueError("contains an integer of more than 128 bits; send it as text")
    if not isinstance(item, str | int | float | None):
        raise ValueError(f"contains a value of type {type(item).__name__}; convert it to a JSON type")


def _check_not_ahead(instant: datetime) -> datetime:
    # A report from the future would outrank every honest one until then.
    if instant > now() + CLOCK_SKEW:
        raise ValueError("is more than five minutes in the future; check the clock and the time zone")
    return instant


Text = Annotated[str, Field(strict=True), AfterValidator(check_text)]
Name = Annotated[str, Field(strict=True), AfterValidator(_check_name)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(check_json)]
Instant = Annotated[datetime, BeforeValidator(to_instant)]
PastInstant = Annotated[Instant, AfterValidator(_check_not_ahead)]
_DURATION = {"type": ["number", "string"], "description": "Seconds, or text such as 30s, 5m or 2h."}
Duration = Annotated[timedelta, BeforeValidator(to_duration), WithJsonSchema(_DURATION)]
Probability = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=1)]


class Input(BaseModel):
    """Arguments to be checked. A name that it does not know is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


InputT = TypeVar("InputT", bound=Input)


def checked(model: type[InputT], values: object, prefix: str = "", *, from_text: bool = False) -> InputT:
    """Check `values`, where None stands for an argument left out. `from_text` accepts "3" for 3."""
    if type(values) is model:
        return values
    if not isinstance(values, Mapping):
        raise InvalidInput(f"{prefix}expected a dict, not {type(values).__name__}")
    given = {k: v for k, v in values.items() if v is not None or k not in model.__pydantic_fields__}
    try:
        return model.model_validate(given, strict=False if from_text else None)
    except ValidationError as error:
        raise InvalidInput(prefix + _explain(model, error)) from None


def _explain(model: type[Input], error: ValidationError) -> str:
    faults = error.errors(include_input=False)
    # A misspelt name also shows as a missing one, and the misspelling is the cause.
    fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
    return describe_fault(fault, model.model_fields)


def describe_fault(fault: Mapping[str, Any], known: Iterable[str] = ()) -> str:
    """One of pydantic's errors as a sentence."""
    field = ".".join(map(str, fault["loc"]))[:100]
    match fault["type"]:
        case "value_error":
            return f"{field} {fault['ctx']['error']}".strip()
        case "missing":
            return f"{field} is required"
        case "extra_forbidden":
            return f"{field!r} is not a known name; use {', '.join(known)}"
        case "string_unicode":
            return f"{field} contains a lone surrogate; send valid Unicode".strip()
        case "finite_number":
            return f"{field} is NaN or infinity; send a finite number"
        case _:
            return f"{field}: {fault['msg'][0].lower()}{fault['msg'][1:]}"
