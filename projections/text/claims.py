"""The key under which two claims meet."""

import json
import re
from decimal import Decimal

from accord.memory.observations import Claim
from accord.projections.text.normal import normalise, plain

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")
_LONGEST_VALUE = 80


def claim_key(claim: Claim) -> tuple[str, str]:
    """What the claim is about, and its value, each in a form that equal ones share."""
    subject = normalise(claim.subject).removeprefix("the ")
    attribute = normalise(claim.attribute.replace("_", " "))
    topic = [subject if "/" in subject else subject.lower(), attribute]
    return json.dumps(topic, ensure_ascii=False), _value(claim.value)


def leave_open(one: Claim, other: Claim) -> bool:
    """Whether two claims may be on one thing without settling it, so that the judge must read their notes."""
    if one.many or other.many:
        return False
    if claim_key(one)[0] == claim_key(other)[0]:
        return one.many is None or other.many is None
    return any(
        _words(a.subject) <= _words(f"{b.subject} {b.attribute}") for a, b in ((one, other), (other, one))
    )


def may_be_aliases(one: Claim, other: Claim) -> bool:
    """Whether one value is a name that could be short for the other, as "Postgres" is for "PostgreSQL"."""
    names = [re.sub(r"[\s._-]", "", str(claim.value).lower()) for claim in (one, other)]
    short, long = sorted(names, key=len)
    if not (long.isalpha() and len(short) > 1 and short[0] == long[0] and len(long) <= _LONGEST_VALUE):
        return False
    letters = iter(long)
    return all(letter in letters for letter in short if letter.isalpha())


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w./@-]+", text.lower())) - {"the"} or {text}


def _value(value: bool | int | float | str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = " ".join(plain(value).split()) if isinstance(value, str) else f"{Decimal(repr(value)):f}"
    if _PLAIN_NUMBER.fullmatch(text):
        # Only a whole fraction of zeros goes: 1.10 may be a version.
        return re.sub(r"^-(?=0$)", "", re.sub(r"\.0+$", "", text))
    return (len(text) <= _LONGEST_VALUE and _typed(text)) or normalise(text)


def _typed(text: str) -> str | None:
    from accord.projections.text.values import values

    value = next(values(text), None)
    if not value or value.text != text or re.fullmatch(r"[\d.]+", text):
        return None
    if len(value.readings) == 1:
        return f"{value.kind} {min(value.readings)}"
    if value.quantity and value.quantity.unit:
        # Conversion rounds, so a number too long to survive it stays as written.
        exact = len(value.quantity.amount.normalize().as_tuple().digits) <= 12
        return f"{value.quantity.size:.14g} {value.quantity.unit.base}" if exact else None
    return _value(f"{value.quantity.amount:f}") if value.quantity and not text.startswith("+") else None
