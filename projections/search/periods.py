"""The time that a query names: "on 3 March 2026", "in June", "yesterday", "two weeks ago"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from accord.projections.text.moments import DATE, Fields, read_date

Period = tuple[datetime, datetime]

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_COUNTS = "zero one two three four five six seven eight nine ten"
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30.5, "year": 365.25}
_YEARS_BACK = 5  # How many years a date without one may mean.

_UNIT = rf"(?P<unit>{'|'.join(_DAYS)})s?"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|{_COUNTS.replace(' ', '|')})"
_CALENDAR = re.compile(
    rf"{DATE}|\b(?:in|during|of|early|late|last|this) (?P<part>{_MONTHS.replace(' ', '|')}|(?:19|20)\d\d)\b"
    r"(?!,? (?:of )?\d|[-/]\d)",
    re.IGNORECASE,
)
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>today|yesterday|{_WEEKDAYS.replace(' ', '|')})"
    rf"|(?:(?P<which>this|last|past) )?(?:{_COUNT} )?{_UNIT}(?P<ago> ago)?)\b"
)


def named_periods(query: str, now: datetime, newest: datetime) -> tuple[list[Period], str]:
    """The periods, and the query without the words that name them.

    A date without a year means that date in any recent year up to that of `newest`.
    """
    periods: list[Period] = []
    spans = []
    for match in _CALENDAR.finditer(query):
        part = match["part"] or ""
        readings = [(int(part), None, None)] if part.isdigit() else read_date(part or match[0])
        periods += [period for fields in readings for period in _calendar(fields, newest.year)]
        spans.append(match[0])
    for match in _RELATIVE.finditer(query.lower()):
        with suppress(OverflowError):
            if period := _relative(match, now):
                periods.append(period)
                spans.append(match[0])
    rest = (
        re.sub("|".join(map(re.escape, dict.fromkeys(spans))), " ", query, flags=re.IGNORECASE)
        if spans
        else query
    )
    return list(dict.fromkeys(periods)), rest


def _calendar(fields: Fields, this_year: int) -> Iterator[Period]:
    year, month, day = fields
    days = 1 if day else _DAYS["month" if month else "year"]
    for each in [year] if year else range(this_year - _YEARS_BACK, this_year + 1):
        with suppress(ValueError, OverflowError):  # Not every year has 29 February.
            start = datetime(each, month or 1, day or 1, tzinfo=UTC)
            yield start, start + timedelta(days)


def _relative(match: re.Match[str], now: datetime) -> Period | None:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if day := match["day"]:
        named = {"today": 0, "yesterday": 1}
        back = named[day] if day in named else (now.weekday() - _WEEKDAYS.split().index(day) - 1) % 7 + 1
        return today - timedelta(back), today - timedelta(back - 1)
    unit, word = timedelta(_DAYS[match["unit"]]), match["count"] or "one"
    count = int(word) if word.isdigit() else _COUNTS.split().index("one" if word in ("a", "an") else word)
    if match["ago"]:
        return now - (count + 0.5) * unit, now - (count - 0.5) * unit
    if match["which"] == "last" and not match["count"] and match["unit"] != "hour":
        return now - 2 * unit, now - unit / 7  # Some mean the calendar week, and some the past seven days.
    return (now - count * unit, now) if match["which"] else None
