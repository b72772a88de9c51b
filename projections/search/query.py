"""Parses a query: its terms, the agents it names, and times such as "in June" or "two weeks ago"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from accord.memory.times import from_micros
from accord.projections.search.columns import Floats
from accord.projections.search.keywords import Keywords
from accord.projections.search.table import Table
from accord.projections.search.terms import terms
from accord.projections.text.english import MONTHS, NUMBERS, WEEKDAYS
from accord.projections.text.moments import DATE, Fields, read_date

_WHEN = re.compile(
    r"\W*(?:(?:since|until|in|on|at|for|by) )?"
    r"(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+(?:[-.:/@]\w+)*")
_LONGEST_NAME = 3
# These words ask for notes without saying what about: "what did the planner report yesterday?"
_ASKING = frozenset(
    terms("say tell report note observe mention happen know find learn anything everything agent")
)


Period = tuple[datetime, datetime]

_UNITS = {
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_YEARS_BACK = 5  # How many years a date without one may mean.

_UNIT = rf"(?P<unit>{'|'.join(_UNITS)})s?"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(NUMBERS[:11])})"
_CALENDAR = re.compile(
    rf"{DATE}|\b(?:in|during|of|early|late|last|this) (?P<part>{'|'.join(MONTHS)}|(?:19|20)\d\d)\b"
    r"(?!,? (?:of )?\d|[-/]\d)",
    re.IGNORECASE,
)
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>today|yesterday|{'|'.join(WEEKDAYS)})"
    rf"|(?:(?P<which>this|last|past) )?(?:{_COUNT} )?{_UNIT}(?P<ago> ago)?)\b"
)


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    text: str
    vector: Floats
    unrelated: float
    """The cosine that the model gives to texts with nothing in common."""
    weights: dict[str, float]
    """Each term's rarity, from near 0 to about 1 for a term that one note has."""
    topic: frozenset[str]
    """The terms that say what it is about, rather than whose notes it wants or from when."""
    agents: list[int]
    periods: list[Period]
    asks_when: bool


def parse_query(
    text: str, vector: Floats, unrelated: float, now: datetime, table: Table, keywords: Keywords
) -> ParsedQuery:
    periods, rest = named_periods(text, now, from_micros(table.latest))
    words = _WORD.findall(rest.casefold())
    phrases = {
        " ".join(words[start : start + size])
        for size in range(1, _LONGEST_NAME + 1)
        for start in range(len(words))
    }
    names = sorted(name for name in phrases & table.agents.spellings.keys() if terms(name))
    weights = {term: keywords.rarity(term) for term in terms(text)}
    # Cutting out a time can leave a piece of a word, such as the end of "Monday's".
    topic = (weights.keys() & terms(rest)) - set(terms(" ".join(names))) - _ASKING
    return ParsedQuery(
        text=text,
        vector=vector,
        unrelated=unrelated,
        weights=weights,
        topic=frozenset(topic),
        agents=[code for name in names for code in table.agents.spellings[name]],
        periods=periods,
        asks_when=bool(_WHEN.match(text)),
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
        with suppress(ValueError, OverflowError):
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
    length = _UNITS["day" if day else "month" if month else "year"]
    for each in [year] if year else range(this_year - _YEARS_BACK, this_year + 1):
        with suppress(ValueError, OverflowError):  # Not every year has 29 February.
            start = datetime(each, month or 1, day or 1, tzinfo=UTC)
            yield start, start + length


def _relative(match: re.Match[str], now: datetime) -> Period | None:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if day := match["day"]:
        named = {"today": 0, "yesterday": 1}
        back = named[day] if day in named else (now.weekday() - WEEKDAYS.index(day) - 1) % 7 + 1
        return today - timedelta(back), today - timedelta(back - 1)
    unit, word = _UNITS[match["unit"]], match["count"] or "one"
    count = int(word) if word.isdigit() else NUMBERS.index("one" if word in ("a", "an") else word)
    then, length = now - count * unit, now - (now - unit)
    if match["ago"]:
        return then - length / 2, then + length / 2
    if match["which"] == "last" and not match["count"] and match["unit"] != "hour":
        return now - 2 * unit, now - length / 7  # Some mean the calendar week, and some the past seven days.
    return (then, now) if match["which"] else None
