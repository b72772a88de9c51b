"""Instants and durations. Every instant is in UTC."""

import re
from datetime import UTC, datetime, timedelta

When = datetime | str

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d|)")
_LONGEST = timedelta(days=3650)


def now() -> datetime:
    return datetime.now(UTC)


def to_micros(instant: datetime) -> int:
    return (instant - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + micros * MICROSECOND


def to_instant(value: object) -> datetime:
    """Read an aware datetime, or ISO 8601 text, which is UTC unless it has an offset."""
    if isinstance(value, str):
        try:
            parsed = datetime.fromisoformat(value.strip())
        except ValueError:
            raise ValueError("is not an ISO 8601 time; write it like 2026-03-01T09:30:00Z") from None
        value = parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    if not isinstance(value, datetime):
        raise ValueError(f"must be a datetime or ISO 8601 text, not {type(value).__name__}")
    if value.utcoffset() is None:
        raise ValueError("is a naive datetime; give it a time zone, such as tzinfo=UTC")
    try:
        return value.astimezone(UTC)
    except OverflowError:
        raise ValueError("lies outside the years 1 to 9999") from None


def to_duration(value: object) -> timedelta:
    """Read a timedelta, a number of seconds, or text such as "30s"."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    elif isinstance(value, str) and (match := _DURATION.fullmatch(value.strip())):
        value = float(match[1]) * _SECONDS[match[2]]
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("is not a duration; write it like 30s, 5m, 2h or 1d")
    if not 0.001 <= value <= _LONGEST.total_seconds():
        raise ValueError("must be between a millisecond and ten years")
    return timedelta(seconds=value)
