"""Numbers, dates, versions and paths, compared exactly, since the models read them only roughly."""

import re
from functools import lru_cache

from accord.projections.text.normal import plain
from accord.projections.text.values import Value, values

_EXACT = re.compile(r"^(?![a-z]\d+[a-z]$).*[\d/.@+#]")  # k8s and a11y are words.


@lru_cache(maxsize=1024)
def values_of(text: str) -> tuple[Value, ...]:
    return tuple(values(plain(text)))


def own_values(text: str, other: str) -> list[Value]:
    """The values that the other text neither has, nor sharpens, nor blurs."""
    return [
        value
        for value in values_of(text)
        if not any(_compatible(value, theirs) for theirs in values_of(other))
    ]


def holds_more(text: str, other: str) -> bool:
    """Whether a value would be lost if the other text stood for this one."""
    vague = [theirs for theirs in values_of(other) if not any(map(theirs.equals, values_of(text)))]
    if any(value.refines(theirs) for value in values_of(text) for theirs in vague):
        return True
    own = own_values(text, other)
    # Alone, "one of" or "sort_key" may be wording.
    return any(_EXACT.search(value.text) for value in own) or bool(own and own_values(other, text))


def template(earlier: str, later: str) -> tuple[str, ...] | None:
    """For texts in the very same words around their figures: those words, and which figures differ."""
    wording = _wording(earlier)
    if len(wording) == 1 or wording != _wording(later):
        return None
    return (*wording, *_shapes(earlier, later), *_shapes(later, earlier))


def _figures(text: str) -> list[Value]:
    return [value for value in values_of(text) if any(map(str.isdigit, value.text))]


def _wording(text: str) -> list[str]:
    edges = [0, *(edge for value in _figures(text) for edge in (value.start, value.end)), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _shapes(text: str, other: str) -> list[str]:
    own = own_values(text, other)
    return [f"{v.kind} {v.quantity and v.quantity.unit} {v in own}" for v in _figures(text)]


def _compatible(one: Value, other: Value) -> bool:
    return one.equals(other) or one.resembles(other) or one.refines(other) or other.refines(one)
