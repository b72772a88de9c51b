"""Calendar dates and times of day."""

import re
from datetime import UTC, datetime

from accord.projections.text.english import MONTHS, NUMBERS

Fields = tuple[int | None, ...]

_MONTH = rf"(?:{'|'.join(f'{name[:3].title()}(?:{name[3:]})?' for name in MONTHS)}|Sept)\b"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b(?!:\d)"
_YEAR = r"[12]\d{3}\b"
DATE = (
    r"\b(?:\d{4}[-/]\d\d?[-/]\d\d?(?![\d-])|\d\d?[-/.]\d\d?[-/.]\d{4}\b"
    rf"|{_DAY}(?: of |[ -]){_MONTH}(?:,?[ -]{_YEAR})?"
    rf"|{_MONTH}\.? (?:the )?{_DAY}(?:,? {_YEAR})?|{_MONTH}(?:,| of)? {_YEAR})"
)
_HOURS = NUMBERS[1:13]
_HALF_DAY = r" ?[apAP](?:[mM]\b|\.[mM]\.?)"
TIME = (
    rf"(?:(?:\b|(?<=\d)T)[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?!\d)(?:{_HALF_DAY})?"
    rf"|\b[01]?\d(?:\.[0-5]\d)?{_HALF_DAY}|\b(?:noon|midday|midnight)\b"
    rf"|\b(?:half past|(?:a )?quarter (?:past|to)) (?:{'|'.join(_HOURS)})\b)"
)
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}
# A field that the text leaves out shows by differing between these two.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))


def read_date(text: str) -> frozenset[Fields]:
    """Each (year, month, day) that the text can mean: two for 03/04/2026, none for 31 February."""
    orders = (False, True) if re.fullmatch(r"\d\d?\D\d\d?\D\d{4}", text) else (False,)
    return frozenset(fields for first in orders if (fields := _parse(text, first, "year", "month", "day")))


def read_time(text: str) -> frozenset[Fields]:
    words = text.split()
    if words[-1] in _HOURS:
        minutes = 60 * (_HOURS.index(words[-1]) + 1) + (
            30 if "half" in words else 15 if "past" in words else -15
        )
        return frozenset((*divmod((minutes + later) % 1440, 60), 0) for later in (0, 720))
    clock = re.sub(r"(?<=\d)\.(?=\d)", ":", _NAMED_TIMES.get(text, text).removeprefix("T"))
    fields = _parse(clock.replace(".", ""), False, "hour", "minute", "second")
    return frozenset([fields] if fields else [])


def _parse(text: str, day_first: bool, *names: str) -> Fields | None:
    from dateutil import parser

    try:
        one, other = (parser.parse(text, default=default, dayfirst=day_first) for default in _DEFAULTS)
    except (ValueError, OverflowError):
        return None
    return tuple(getattr(one, name) if getattr(one, name) == getattr(other, name) else None for name in names)
