"""Two observations as the models read them: with who says "I", and with equal values written alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from accord.consolidator.judge.figures import values_of
from accord.memory.events import Span
from accord.memory.observations import Observation
from accord.projections.text.days import Days, relative_days
from accord.projections.text.normal import plain
from accord.projections.text.values import Value
from accord.projections.text.voice import attributed

_MOST_COMPARISONS = 10_000


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    edits: list[Edit]
    """What made it of the observation's text, in order."""

    def original(self, span: Span | None) -> Span | None:
        """Where a span of this text lies in the observation's."""
        if span is None:
            return None
        start, end = span
        for edit in self.edits:
            after, growth = edit.start + len(edit.text), len(edit.text) - (edit.end - edit.start)
            start = start - growth if start >= after else min(start, edit.start)
            end = max(end - growth, edit.end) if end > edit.start else end
        return start, end


def read(earlier: Observation, later: Observation) -> tuple[Reading, Reading]:
    one, other = attributed((earlier.text, earlier.agent), (later.text, later.agent))
    aligned = [*_same_values(earlier.text, later.text), *_same_days(earlier, later)]
    return _edited(earlier.text, one, []), _edited(later.text, other, aligned)


def other_days(earlier: Observation, later: Observation) -> bool:
    """Whether words such as "tomorrow" put the two on different days, of which the first has gone by."""
    ones, others = (list(relative_days(seen.text, seen.observed_at)) for seen in (earlier, later))
    gone = all(one.last < later.observed_at.date() for one in ones)
    return bool(ones and others) and gone and not any(_overlap(a, b) for a in ones for b in others)


def _edited(text: str, named: str, edits: list[Edit]) -> Reading:
    """`named` is the text, with its agent's name before it if it needs one."""
    kept, pieces, place = [Edit(0, 0, named.removesuffix(text))], [], 0
    for edit in sorted(edits):
        if edit.start >= kept[-1].end:
            kept.append(edit)
    for edit in kept:
        pieces += [text[place : edit.start], edit.text]
        place = edit.end
    return Reading(plain("".join([*pieces, text[place:]])), kept)


def _same_values(model: str, text: str) -> Iterator[Edit]:
    """So that no model has to convert units."""
    known = {value.text: value for value in values_of(model)}
    own = [value for value in values_of(text) if value.text not in known]
    if len(own) * len(known) > _MOST_COMPARISONS:
        return
    for value in own:
        twin = next(filter(value.equals, known.values()), None)
        if twin and _is_ordinal(value) == _is_ordinal(twin):
            yield Edit(value.start, value.end, twin.text)


def _same_days(earlier: Observation, later: Observation) -> Iterator[Edit]:
    """Monday's "tomorrow" is Tuesday's "today", and is also a date."""
    if not any(any(relative_days(seen.text, seen.observed_at)) for seen in (earlier, later)):
        return
    ones, others = (_days(seen) for seen in (earlier, later))
    for days, (start, end) in others.items():
        if days in ones:
            yield Edit(start, end, earlier.text[slice(*ones[days])])


def _days(seen: Observation) -> dict[tuple[int | None, ...], Span]:
    """Where the text names a day, by that day's year, month and number."""
    named = {
        (year or seen.observed_at.year, *rest): (value.start, value.end)
        for value in values_of(seen.text)
        if value.kind == "date" and len(value.readings) == 1
        for year, *rest in value.readings
    }
    meant = (days for days in relative_days(seen.text, seen.observed_at) if days.first == days.last)
    return named | {days.first.timetuple()[:3]: (days.start, days.end) for days in meant}


def _overlap(one: Days, other: Days) -> bool:
    return one.first <= other.last and other.first <= one.last


def _is_ordinal(value: Value) -> bool:
    """The second floor is not two floors."""
    unitless = value.kind == "number" and bool(value.quantity and not value.quantity.unit)
    return unitless and value.text.lower().endswith(("st", "ond", "2nd", "rd", "th"))
