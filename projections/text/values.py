"""Typed values in a text, and whether two of them say the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from accord.projections.text.moments import DATE, TIME, Fields, read_date, read_time
from accord.projections.text.names import TOKEN, is_identifier
from accord.projections.text.quantities import NUMBER, Quantity, read_quantity

Kind = Literal["number", "year", "date", "time", "version", "identifier"]

_VERSION = r"\bv\d{1,9}(?:\.\d{1,9}){0,5}\b|\b\d{1,9}(?:\.(?:\d{1,9}|x)){2,5}\b"
_START = re.compile(
    rf"(?P<date>{DATE})|(?P<time>{TIME})|(?P<version>(?:{_VERSION})(?![-.]?\w))|(?P<number>{NUMBER})"
    rf"|(?P<token>{TOKEN.pattern})"
)
# 1.10 is not 1.1 if it is a version, and 007 is not 7 if it is a code.
_LITERAL = re.compile(r"\d+\.\d*[1-9]0+|0\d+")


@dataclass(frozen=True, slots=True)
class Value:
    kind: Kind
    start: int
    end: int
    text: str
    quantity: Quantity | None = None
    readings: frozenset[Fields] = frozenset()

    def equals(self, other: "Value") -> bool:
        """Surely the same value, however it is written."""
        if self.text == other.text:
            return True
        if self.quantity and other.quantity:
            literal = _LITERAL.fullmatch(self.text) or _LITERAL.fullmatch(other.text)
            return not literal and self.quantity.equals(other.quantity)
        return self.kind == other.kind and len(self.readings) == 1 and self.readings == other.readings

    def resembles(self, other: "Value") -> bool:
        """Possibly the same value: "#41" and "41", "2702" and "2,702 m", "DB-01" and "db-01"."""
        if self.quantity and other.quantity:
            literal = _LITERAL.fullmatch(self.text) or _LITERAL.fullmatch(other.text)
            worded = self.quantity.unit or other.quantity.unit
            return bool(worded or not literal) and self.quantity.resembles(other.quantity)
        if self.readings and other.readings:
            certain = min(len(self.readings), len(other.readings)) == 1
            return self.kind == other.kind and certain and bool(self.readings & other.readings)
        if self.quantity or other.quantity or "version" in (self.kind, other.kind):
            return bool(self._digits()) and self._digits() == other._digits()
        return "/" not in self.text and self.text.lower().lstrip("#@") == other.text.lower().lstrip("#@")

    def refines(self, other: "Value") -> bool:
        """The same value, more exactly: "3 May 2024" against "2024", "8.13.2" against "8"."""
        if self.kind == "date":
            vague = other.readings or ({(int(other.text), None, None)} if other.kind == "year" else set())
            return other.kind != "time" and any(
                mine != theirs and all(b in (None, a) for a, b in zip(mine, theirs, strict=True))
                for mine in self.readings
                for theirs in vague
            )
        return self.text.removeprefix("v").startswith(other.text.removeprefix("v").removesuffix(".x") + ".")

    def _digits(self) -> list[str]:
        return re.findall(r"\d+", self.text) or ([str(self.quantity.amount)] if self.quantity else [])


def values(text: str) -> Iterator[Value]:
    """The numbers, dates, times, versions and identifiers of a plain text, in order."""
    place = 0
    while found := _START.search(text, place):
        value = _read(found)
        if value:
            yield value
        place = value.end if value else found.end()


def _read(found: re.Match[str]) -> Value | None:
    start, end = found.span()
    if found["token"]:
        return Value("identifier", start, end, found[0]) if is_identifier(found[0]) else None
    if found["version"]:
        return Value("version", start, end, found[0])
    if found["date"] and (readings := read_date(found[0])):
        return Value("date", start, end, found[0], readings=readings)
    if found["time"] and (readings := read_time(found[0])):
        return Value("time", start, end, found[0], readings=readings)
    return _number(found) if found["number"] else Value("identifier", start, end, found[0])


def _number(found: re.Match[str]) -> Value:
    start, text = found.start(), found.string
    quantity, end = read_quantity(found)
    rest = TOKEN.match(text, end) if text[end : end + 1].isascii() and text[end : end + 1].isalnum() else None
    if rest:  # A hash or a code that only begins like a number.
        return Value("identifier", start, rest.end(), text[start : rest.end()])
    kind: Kind = "year" if re.fullmatch(r"1[5-9]\d\d|20\d\d", text[start:end]) else "number"
    return Value(kind, start, end, text[start:end], quantity)
