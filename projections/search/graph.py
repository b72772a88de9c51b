"""The entity graph: notes joined by the names that they share.

It stores nothing of its own. The postings say which notes have a name's terms, and the text settles the rest.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from accord.memory.observations import Claim, Observation
from accord.projections.search.columns import Rows
from accord.projections.search.keywords import Keywords
from accord.projections.search.table import Table
from accord.projections.search.terms import terms
from accord.projections.text import entities
from accord.projections.text.normal import plain

_LONGEST_OBJECT = 3
_SPACED = "0-9_a-z\u00c0-\u052f"  # Letters of scripts that put spaces between words.
_JOINED_BEFORE = re.compile(rf"[{_SPACED}][-.]?\Z")
_JOINED_AFTER = re.compile(rf"[-.]?[{_SPACED}]")


def entity_name(name: str) -> str:
    return " ".join(plain(name).lower().split())


def names_in(observation: Observation) -> list[str]:
    """The entities that a note is about: its claim's subject, and the names in its value and text."""
    claim = observation.claim
    claimed = [claim.subject, *entities(str(claim.value))] if claim else []
    return list(dict.fromkeys(map(entity_name, [*claimed, *entities(observation.text)])))


def object_of(observation: Observation) -> str | None:
    """What a statement ends on, which often is no proper name: "... plays the sport of ice hockey"."""
    if observation.claim:
        return entity_name(str(observation.claim.value))
    words = observation.text.rstrip(" .").split()[-_LONGEST_OBJECT - 1 :]
    start = max((place + 1 for place, word in enumerate(words) if not terms(word)), default=len(words) - 1)
    return entity_name(" ".join(words[start:])) or None


def holders(keywords: Keywords, name: str, last: int | None = None) -> Rows:
    """Rows with every term of `name`, from among the `last` that have the rarest."""
    rarest, *others = sorted(set(terms(name)), key=keywords.postings.count) or [""]
    rows = keywords.postings.rows(rarest, last=last)
    for term in others:
        rows = rows[keywords.postings.has(term, rows)]
    return rows


def has_name(observation: Observation, name: str) -> bool:
    """Whether the note has the whole of `name`. "db-01" is not in "db-011" or "old-db-01"."""
    claim = observation.claim
    said = [observation.text, claim.subject, str(claim.value)] if claim else [observation.text]
    text = "\n".join(map(entity_name, said))
    start = -1
    while (start := text.find(name, start + 1)) >= 0:
        joined = (
            _JOINED_BEFORE.search(text, max(start - 2, 0), start),
            _JOINED_AFTER.match(text, start + len(name)),
        )
        if not any(joined):
            return True
    return False


def mentions(table: Table, keywords: Keywords, name: str) -> Rows:
    # A name such as "IT" or "The Who" may have no term, and then every note is read.
    rows = holders(keywords, name) if terms(name) else np.flatnonzero(table.alive.values)
    name = entity_name(name)
    return np.array([row for row in rows.tolist() if has_name(table[row], name)], np.intp)


def linked_names(
    observation: Observation, name: str, outdated: Collection[str] = ()
) -> dict[str, str | None]:
    """The other entities in a note on `name`, each with the attribute that joins them if a claim does."""
    text = observation.text
    for part in outdated:
        text = text.replace(part, ". ")
    if not has_name(observation := replace(observation, text=text), name):
        return {}
    linked: dict[str, str | None] = dict.fromkeys(whole_names(names_in(observation), name))
    if (claim := observation.claim) and (value := _value_name(claim)):
        ends = {entity_name(claim.subject), value}
        linked |= dict.fromkeys(ends if name in ends else (), claim.attribute)
    return {other: relation for other, relation in linked.items() if other != name}


def whole_names(names: Collection[str], *also: str) -> list[str]:
    """Those that are not merely some words of a longer one."""
    longer = [f" {name} " for name in (*names, *also) if " " in name]
    return [
        name
        for name in names
        if not any(f" {name} " in other[1:] or f" {name} " in other[:-1] for other in longer)
    ]


def _value_name(claim: Claim) -> str | None:
    """A claim's value, if it could be a thing's name and is no quantity or sentence."""
    name = entity_name(claim.value) if isinstance(claim.value, str) else ""
    return name if name and not name[0].isdigit() and len(name.split()) <= _LONGEST_OBJECT else None
