"""Numbers, in digits or words, with their units.

pint would read "12 units" as micronits, so only everyday units count.
"""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from accord.projections.text.english import NUMBERS, words

_ROOTS = words(
    "second minute hour day week fortnight month year decade century meter inch foot yard mile gram pound "
    "ounce metric_ton stone liter gallon acre hectare byte bit watt watt_hour volt ampere ampere_hour "
    "hertz joule calorie pascal bar pound_force_per_square_inch degree_Celsius degree_Fahrenheit percent "
    "kilometer_per_hour mile_per_hour knot"
)
_PREFIXES = words("nano micro milli centi kilo mega giga tera peta kibi mebi gibi tebi pebi") | {""}
_SPELLINGS = {
    **{"wk": "week", "wks": "week", "mo": "month", "mos": "month", "msec": "ms", "per cent": "percent"},
    **{"micron": "um", "microns": "um", "basis points": "basis_point", "percentage points": "percent"},
    **{"KB": "kB", "kb": "kB", "mb": "MB", "gb": "GB", "tb": "TB", "Kb": "kbit", "Mb": "Mbit", "Gb": "Gbit"},
    **{"Ki": "KiB", "Mi": "MiB", "Gi": "GiB", "Ti": "TiB", "Kg": "kg", "Km": "km"},
    **{"kbps": "kbit/s", "Kbps": "kbit/s", "Mbps": "Mbit/s", "Gbps": "Gbit/s"},
    **{"°C": "degC", "° C": "degC", "degrees Celsius": "degC", "degrees C": "degC"},
    **{"°F": "degF", "° F": "degF", "degrees Fahrenheit": "degF", "degrees F": "degF"},
}
_NOT_UNITS = frozenset({"a", "as", "in", "ins", "A", "B", "Ms", "ma", "Ma", "ca", "pa"})
CURRENCIES = {
    **dict.fromkeys(["$", "US$", "USD", "dollar", "dollars", "US dollars"], "USD"),
    **dict.fromkeys(["€", "EUR", "euro", "euros"], "EUR"),
    **dict.fromkeys(["£", "GBP"], "GBP"),
    **dict.fromkeys(["¥", "JPY", "yen"], "JPY"),
    **dict.fromkeys(["₹", "INR", "rupees"], "INR"),
    **{code: code for code in ("CHF", "CAD", "AUD", "CNY", "SEK", "NOK", "DKK", "BRL", "MXN")},
}


@dataclass(frozen=True, slots=True)
class Unit:
    """A reading of `x` is `x * scale + offset` of the `base` unit."""

    base: str
    scale: float = 1.0
    offset: float = 0.0


@lru_cache(maxsize=8192)
def unit(spelling: str) -> Unit | None:
    """The unit that a symbol, a word, or a phrase such as "square metres" or "km/h" names."""
    if spelling in CURRENCIES:
        return Unit(CURRENCIES[spelling])
    expression = _SPELLINGS.get(spelling) or _expression(spelling)
    if not expression:
        return None
    factor, name = (0.01, "percent") if expression == "basis_point" else (1.0, expression)
    zero, one = (_registry().Quantity(amount * factor, name).to_base_units() for amount in (0.0, 1.0))
    return Unit(str(one.units), one.magnitude - zero.magnitude, zero.magnitude)


def _expression(spelling: str) -> str | None:
    parts = spelling.replace(" per ", "/").split("/")
    names = [_power(part) for part in parts]
    return (
        "/".join(map(str, names)) if all(names) and (len(names) == 1 or "degree" not in str(names)) else None
    )


def _power(spelling: str) -> str | None:
    for power, before, after in ((2, "square ", "²"), (2, "sq ", "2"), (3, "cubic ", "³")):
        bare = spelling.removeprefix(before).removesuffix(after)
        if bare != spelling:
            name = _name(bare)
            return f"{name}**{power}" if name and "degree" not in name else None
    return _name(spelling)


def _name(word: str) -> str | None:
    if word in _NOT_UNITS or not (word.isalpha() or word == "%"):
        return None
    word = _SPELLINGS.get(word, word.lower() if len(word) > 4 else word)
    readings = _registry().parse_unit_name(word)
    return next((pre + root for pre, root, _ in readings if pre in _PREFIXES and root in _ROOTS), None)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_COUNTS = {word: count for count, word in enumerate(NUMBERS)} | {
    word: 10 * count for count, word in enumerate(_TENS.split(), 2)
}
_RANKS = {word: rank for rank, word in enumerate(_ORDINALS.split(), 1)}
_GROUPS = {"dozen": 12, "hundred": 100}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "mn": 10**6, "B": 10**9, "bn": 10**9}
_MONEY_SUFFIXES = _SUFFIXES | {"m": 10**6, "b": 10**9}

_COUNT = rf"(?:{'|'.join(_COUNTS)})\b"
_FACTOR = rf"(?:{'|'.join(_GROUPS | _SCALES)})\b"
_CURRENCY = "|".join(re.escape(sign) for sign in CURRENCIES if not sign.islower() and " " not in sign)
NUMBER = (
    rf"(?P<sign>(?<![\w)%-])[-+])?(?:(?P<currency>{_CURRENCY}) ?)?"
    r"(?:(?P<digits>(?:\d{1,3}(?:,\d{3}){1,8}(?!\d)|\d{1,30})(?:\.\d{1,30})?|(?<![\w.])\.\d{1,30})(?!\d)"
    r"(?P<exponent>[eE][-+]\d{1,2}\b|e\d\b)?"
    rf"(?P<factors>(?i:(?: {_FACTOR}){{0,2}}))"
    r"|\b(?P<fraction>(?i:half(?: a dozen| an?)?|(?:a|one|three)[ -]quarters?(?= of)(?: of an?)?))\b"
    rf"|\b(?P<words>(?i:(?:{_COUNT}|a {_FACTOR})"
    rf"(?:[ -]{_FACTOR}(?: and {_COUNT})?|(?:(?<=ty)|(?<=red)|(?<=and)|(?<=ion))[ -]{_COUNT}){{0,12}}))"
    r"|\b(?P<article>an?)(?= (?:minute|hour|day|week|fortnight|month|year|decade)\b)"
    rf"|\b(?P<rank>(?<!per )(?i:{'|'.join(_RANKS)}))\b)"
)
_SUFFIX = re.compile(r"(?:st|nd|rd|th|[kKMBmb]|mn|bn)\b")
_UNIT_WORD = r"(?:%|°? ?[^\W\d_]{1,16}[²³2]?(?!\w))"
_UNIT_PHRASES = [
    re.compile(rf"[ -]?({phrase})")
    for phrase in (rf"{_UNIT_WORD}(?:/| per ){_UNIT_WORD}", rf"[a-zA-Z]{{2,7}} {_UNIT_WORD}", _UNIT_WORD)
]
_AND_A_HALF = " and a half"
_NEXT_PART = re.compile(r"(?: and)? ?(?=\d)")
_NUMBER = re.compile(NUMBER)


@dataclass(frozen=True, slots=True)
class Quantity:
    amount: Decimal
    unit: Unit | None = None

    @property
    def size(self) -> float:
        """The amount in the base unit."""
        return float(self.amount) * self.unit.scale + self.unit.offset if self.unit else float(self.amount)

    def equals(self, other: "Quantity") -> bool:
        if self.unit == other.unit:
            return self.amount == other.amount
        if not self.unit or not other.unit or self.unit.base != other.unit.base:
            return False
        return math.isclose(self.size, other.size, rel_tol=1e-12, abs_tol=0)

    def resembles(self, other: "Quantity") -> bool:
        """Equal but for a missing unit, rounding between systems of units, or 1024 counted as a kilo."""
        if not self.unit or not other.unit:
            share = (self.unit or other.unit) == unit("%") and math.isclose(self.size, other.size)
            return share or self.amount == other.amount
        if self.unit.base != other.unit.base:
            short, long = sorted((self, other), key=lambda quantity: quantity.unit != unit("m"))
            minutes = Quantity(short.amount, unit("min"))  # As in "30m".
            return short.unit == unit("m") and minutes.equals(long)
        ratio = max(self.unit.scale, other.unit.scale) / min(self.unit.scale, other.unit.scale)
        if self.unit.base == "bit" and math.isclose(ratio, 1000):
            fine, coarse = sorted(
                (self, other), key=lambda quantity: (quantity.unit and quantity.unit.scale) or 0
            )
            return coarse.amount * 1024 == fine.amount
        rounded = not math.isclose(ratio, round(ratio)) and not (self.unit.offset or other.unit.offset)
        return rounded and math.isclose(self.size, other.size, rel_tol=0.01)


def read_quantity(number: re.Match[str]) -> tuple[Quantity, int]:
    """The quantity that starts with a match of `NUMBER`, and where it ends. "1 h 30 min" is one."""
    quantity, end = _simple(number)
    gap = _NEXT_PART.match(number.string, end) if quantity.unit else None
    if gap and quantity.unit and (following := _NUMBER.match(number.string, gap.end())):
        part, stop = _simple(following)
        if part.unit and part.unit.base == quantity.unit.base and 0 < part.size < quantity.unit.scale:
            ratio = Decimal(f"{quantity.unit.scale / part.unit.scale:.12g}")
            return Quantity(quantity.amount * ratio + part.amount, part.unit), stop
    return quantity, end


def _simple(number: re.Match[str]) -> tuple[Quantity, int]:
    text, end = number.string, number.end()
    amount = -_amount(number) if number["sign"] == "-" else _amount(number)
    if number["rank"]:
        return Quantity(amount), end
    if text.startswith(_AND_A_HALF, end):
        amount, end = amount + Decimal("0.5"), end + len(_AND_A_HALF)
    suffix = _SUFFIX.match(text, end)
    if suffix and (number["currency"] or suffix[0] not in "mb"):
        amount, end = amount * _MONEY_SUFFIXES.get(suffix[0], 1), suffix.end()
    if number["currency"]:
        return Quantity(amount, unit(number["currency"])), end
    for pattern in _UNIT_PHRASES:
        if (phrase := pattern.match(text, end)) and (measure := unit(phrase[1])):
            if text.startswith(_AND_A_HALF, phrase.end()):
                return Quantity(amount + Decimal("0.5"), measure), phrase.end() + len(_AND_A_HALF)
            return Quantity(amount, measure), phrase.end()
    return Quantity(amount), end


def _amount(number: re.Match[str]) -> Decimal:
    if number["digits"]:
        factors = [(_GROUPS | _SCALES)[word] for word in number["factors"].lower().split()]
        return Decimal(number["digits"].replace(",", "") + (number["exponent"] or "")) * math.prod(factors)
    if number["words"]:
        return Decimal(_spelled(re.split("[ -]", number["words"].casefold())))
    if number["fraction"]:
        words = re.split("[ -]", number["fraction"].lower())
        return (_spelled(words) or 1) / Decimal(2 if words[0] == "half" else 4)
    return Decimal(_RANKS.get((number["rank"] or "").lower(), 1))


def _spelled(words: list[str]) -> int:
    total = group = 0
    for word in words:
        if word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word in _GROUPS:
            group = (group or 1) * _GROUPS[word]
        else:
            group += _COUNTS.get(word, 0)
    return total + group
