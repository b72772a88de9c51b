"""Reads values as people and spreadsheets write them."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from accord.memory.times import to_instant

# Two defaults that differ in every part of a date show whether the text left one out.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2\d\d")
_EPOCH = re.compile(r"(\d{10}(?:\.\d+)?)|(\d{13})")

BLANKS = {"n/a", "na", "-", "null", "none"}


class AmbiguousDate(ValueError):
    pass


def instant(value: object, day_first: bool | None) -> datetime:
    """`day_first` says how to read 01/02/2026. Without it, such a date is refused."""
    text = str(value).strip()
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(epoch[1]) if epoch[1] else int(epoch[2]) / 1000, UTC)
    with suppress(ValueError):
        return to_instant(text)
    orders = _orders(text, day_first)
    try:
        if len(text) > 100 or text.replace(".", "", 1).isdigit():
            raise ValueError
        readings = [
            {parser.parse(text, default=default, dayfirst=order, tzinfos=_zone) for default in _DEFAULTS}
            for order in orders
        ]
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r:.60} is not a time that can be read; write it like 2026-03-01T09:30Z"
        ) from None
    if len(readings[0]) > 1:
        raise ValueError(f"{text!r} lacks its day, month or year; write it like 2026-03-01")
    if readings[0] != readings[-1]:
        raise AmbiguousDate(f"{text!r} could be day or month first; pass --day-first or --month-first")
    return to_instant(readings[0].pop())


def _orders(text: str, day_first: bool | None) -> list[bool]:
    """The values of dateutil's `dayfirst` to try. It takes that only as a hint, so it is checked here."""
    if not (match := _DAY_AND_MONTH.search(text)):
        return [False]
    if day_first is None:
        return [True] if match[2] == "." else [True, False]
    if int(match[3 if day_first else 1]) > 12:
        raise ValueError(f"{text!r:.60} does not have the {'day' if day_first else 'month'} first; mend it")
    return [day_first]


def _zone(name: str | None, offset: int | None) -> tzinfo:
    # Abbreviations such as CST name several zones, and "GMT+3" means east to people but west to POSIX.
    if name not in (None, "UTC", "GMT", "Z") or (name and offset):
        raise ValueError
    return timezone(timedelta(seconds=offset or 0))


def fraction(text: str) -> float:
    """Reads 0.8, 0,8 or 80%."""
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"{text!r:.60} is not a number; write it like 0.8") from None


def listed(text: str) -> object:
    return (
        json_value(text)
        if text.startswith("[")
        else list(filter(None, map(str.strip, re.split("[,;|]", text))))
    )


def json_value(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"{text!r:.60} is not JSON; mend it") from None
