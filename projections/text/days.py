"""The days that "tomorrow" and "last Friday" mean, given when they were said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from accord.projections.text.english import NUMBERS, WEEKDAYS

_DAYS_AHEAD = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
} | dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0)
_STEPS = {"last": -1, "this": 0, "next": 1}
_COUNT = rf"(?:\d{{1,3}}|{'|'.join(NUMBERS)})"
_RELATIVE = re.compile(
    # "As of today" begins a state that lasts, and is no day of an event.
    r"(?<!as of )(?<!since )(?<!from )(?<!starting )(?<!effective )(?<!the )"
    rf"\b(?:(?P<day>{'|'.join(_DAYS_AHEAD)})|in (?P<ahead>{_COUNT}) days|(?P<ago>{_COUNT}) days ago"
    rf"|(?P<step>{'|'.join(_STEPS)}) (?P<unit>week(?:end)?|month|year|{'|'.join(WEEKDAYS)}))\b",
    re.IGNORECASE | re.ASCII,
)


class Days(NamedTuple):
    """A place in a text, and the first and last day that it means."""

    start: int
    end: int
    first: date
    last: date


def relative_days(text: str, said_at: datetime) -> Iterator[Days]:
    for found in _RELATIVE.finditer(text):
        with suppress(OverflowError, ValueError):  # At the ends of the calendar.
            yield Days(*found.span(), *_meant(found, said_at.date()))


def _meant(found: re.Match[str], today: date) -> tuple[date, date]:
    if not found["unit"]:
        count = (found["ahead"] or found["ago"] or "0").lower()
        ahead = (int(count) if count.isdigit() else NUMBERS.index(count)) * (-1 if found["ago"] else 1)
        return (today + timedelta(_DAYS_AHEAD[found["day"].lower()] if found["day"] else ahead),) * 2
    step, unit = _STEPS[found["step"].lower()], found["unit"].lower()
    if unit in WEEKDAYS:
        ahead = (WEEKDAYS.index(unit) - today.weekday()) % 7
        return (today + timedelta(ahead - 7 if step < 0 else ahead or 7 * step),) * 2
    from dateutil.relativedelta import relativedelta  # Not at the top, since observing imports this module.

    start, length = {
        "month": (today.replace(day=1), relativedelta(months=1)),
        "year": (today.replace(month=1, day=1), relativedelta(years=1)),
    }.get(unit, (today - timedelta(today.weekday()), relativedelta(weeks=1)))
    return start + step * length, start + (step + 1) * length - timedelta(1)
