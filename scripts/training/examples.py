"""A labelled pair of notes, and the other pairs whose labels follow from it."""

import random
from dataclasses import dataclass, replace

Spans = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Example:
    """What is None or empty is not known, and is left out of the loss."""

    earlier: str
    later: str
    relations: tuple[str, ...]
    """It is one of these."""
    change: bool | None = None
    earlier_partly: bool | None = None
    later_partly: bool | None = None
    earlier_spans: Spans = ()
    later_spans: Spans = ()
    english: bool = True
    easy: bool = False
    """Only the screen needs to learn it."""

    @property
    def is_conflict(self) -> bool:
        return self.relations == ("conflict",)


def labelled(earlier: str, later: str, link: dict) -> Example:
    """From a link of a story or a later note of a cluster."""
    relation, old, new = link["relation"], link.get("old", []), link.get("new", [])
    if relation not in ("replaces", "amends", "contradicts"):
        return Example(earlier, later, (relation,))
    partly = relation == "amends" or (relation == "contradicts" and bool(old))
    return Example(
        earlier,
        later,
        ("conflict",),
        change=relation != "contradicts",
        earlier_partly=partly,
        earlier_spans=located(old, earlier) if partly else (),
        later_spans=located(new, later),
    )


def located(quotes: list[str], text: str) -> Spans:
    return tuple((start, start + len(quote)) for quote in quotes if (start := text.find(quote)) >= 0)


def swapped(example: Example) -> Example:
    """An old state that is told after the news of its end still clashes with that news."""
    opposite = {"extends": "repeats", "repeats": "extends"}
    return replace(
        example,
        earlier=example.later,
        later=example.earlier,
        relations=tuple(opposite.get(relation, relation) for relation in example.relations),
        change=False if example.change is False else None,
        earlier_partly=example.later_partly,
        later_partly=example.earlier_partly,
        earlier_spans=example.later_spans if example.later_partly else (),
        later_spans=example.earlier_spans,
    )


def lengthened(example: Example, others: list[str], chance: random.Random) -> Example:
    """With `others`, which bear on neither note, written into the earlier one."""
    place = chance.randint(0, len(others))
    opening, joint = chance.choice([("", " "), ("", " "), ("", "\n"), ("- ", "\n- "), ("* ", "\n* ")])
    parts = [*others[:place], example.earlier, *others[place:]]
    if joint == " ":
        parts = [part if part.endswith(tuple(".!?。！？")) else f"{part}." for part in parts]
    shift = len(opening) + sum(len(part + joint) for part in parts[:place])
    relation = {"same": "repeats", "extends": "compatible"}.get(example.relations[0], example.relations[0])
    longer = replace(example, earlier=opening + joint.join(parts), relations=(relation,))
    if not example.is_conflict:
        return longer
    spans = ((0, len(example.earlier)),) if example.earlier_partly is False else example.earlier_spans
    return replace(longer, earlier_partly=True, earlier_spans=_shifted(spans, shift))


def buried(example: Example, others: list[str], chance: random.Random) -> Example:
    """With `others` written into the later note."""
    longer = swapped(lengthened(swapped(example), others, chance))
    shift = longer.later.find(example.later)
    return replace(
        example,
        later=longer.later,
        relations=longer.relations,
        later_partly=longer.later_partly,
        later_spans=_shifted(example.later_spans, shift),
    )


def prefixed(example: Example, earlier: str, later: str) -> Example:
    """With the notes reworded as `earlier` and `later`, which end in them."""
    return replace(
        example,
        earlier=earlier,
        later=later,
        earlier_spans=_shifted(example.earlier_spans, len(earlier) - len(example.earlier)),
        later_spans=_shifted(example.later_spans, len(later) - len(example.later)),
    )


def _shifted(spans: Spans, by: int) -> Spans:
    return tuple((start + by, end + by) for start, end in spans)
