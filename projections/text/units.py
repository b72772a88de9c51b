"""Units of measure. pint would read "12 units" as micronits, so only everyday ones count."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from accord.projections.text.english import words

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
