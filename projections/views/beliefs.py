"""The view of decisions: which observations say the same, which conflict, and what was corrected."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select

from accord.memory.db.database import chunks
from accord.memory.events import (
    Configured,
    Consolidated,
    Event,
    Forgotten,
    Rated,
    Regrouped,
    Rejudged,
    Resolved,
    Retracted,
)
from accord.projections.belief.evidence import CONFLICTS, links_of
from accord.projections.projector import View
from accord.projections.views.tables import corrections, links, placements, settings

RETRACTED, OVERRULED = "retracted", "overruled"

_WITHDRAW = (
    links.update()
    .where(
        *(column == bindparam(f"of_{column.name}") for column in links.primary_key), links.c.until.is_(None)
    )
    .values(until=bindparam("at"))
)


def _placed(event: Event) -> dict[int, int | None]:
    """The statements that an event other than the judge's decision puts observations in."""
    match event.type:
        case Regrouped.type:
            return {
                at: first for group in Regrouped.of(event).groups for first in [min(group)] for at in group
            }
        case Rejudged.type:
            return Rejudged.of(event).pending
        case _:
            return dict.fromkeys(Forgotten.of(event).rejudge)


def _rows(event: Event) -> Iterator[tuple[Table, dict[str, Any]]]:
    match event.type:
        case Consolidated.type:
            decision = Consolidated.of(event)
            yield placements, {"observation": decision.observation, "statement": decision.statement}
            yield from ((links, link._asdict()) for link in links_of(decision.comparisons))
        case Regrouped.type | Rejudged.type | Forgotten.type:
            for position, statement in _placed(event).items():
                yield placements, {"observation": position, "statement": statement}
        case Retracted.type:
            retracted = Retracted.of(event)
            for position in retracted.observations:
                yield corrections, {"observation": position, "kind": RETRACTED, "other": retracted.heir}
        case Resolved.type:
            resolved = Resolved.of(event)
            for position in resolved.losers:
                yield corrections, {"observation": position, "kind": OVERRULED, "other": resolved.winner}
        case _:
            yield settings, {"type": event.type}


def _withdrawals(events: Iterable[Event]) -> Iterator[dict[str, int]]:
    for event in events:
        if event.type == Rejudged.type:
            for first, second, since in Rejudged.of(event).withdrawn:
                for one, other in ((first, second), (second, first)):
                    yield {"of_observation": one, "of_other": other, "of_since": since, "at": event.position}


def concerned(events: Sequence[Event]) -> set[int]:
    """The observations whose rows these events add or end, and the statements that they join."""
    rows = (row for event in events if event.type in BELIEFS.types for _, row in _rows(event))
    added = {row[name] for row in rows for name in ("observation", "statement") if row.get(name)}
    return added | {link["of_observation"] for link in _withdrawals(events)}


def _apply(connection: Connection, namespace: str, events: Sequence[Event]) -> None:
    added: dict[Table, list[dict[str, Any]]] = defaultdict(list)
    for event in events:
        for table, row in _rows(event):
            added[table].append({"namespace": namespace, "since": event.position, **row})
    ties = [(row["observation"], row["statement"] or row["observation"]) for row in added[placements]]
    ties += [(row["observation"], row["other"]) for row in added[links] if row["relation"] in CONFLICTS]
    groups = _join_groups(connection, namespace, ties)
    for row in added[placements]:
        row["question"] = groups[row["observation"]]
    for table, rows in added.items():
        if rows:
            connection.execute(table.insert(), rows)
    if withdrawn := [link | {"of_namespace": namespace} for link in _withdrawals(events)]:
        connection.execute(_WITHDRAW, withdrawn)


def _join_groups(connection: Connection, namespace: str, ties: list[tuple[int, int]]) -> dict[int, int]:
    """Give tied observations one conflict group, in the stored rows too, and return each one's."""
    tied = {position for tie in ties for position in tie}
    stored = groups_of(connection, namespace, tied)
    parent = dict(stored)

    def root(position: int) -> int:
        while (above := parent.get(position, position)) != position:
            parent[position] = position = parent.get(above, above)
        return position

    for tie in ties:
        low, high = sorted(map(root, tie))
        parent[high] = low
    for group in set(stored.values()):
        if root(group) != group:
            where = (placements.c.namespace == namespace, placements.c.question == group)
            connection.execute(placements.update().where(*where).values(question=root(group)))
    return {position: root(position) for position in tied}


def groups_of(connection: Connection, namespace: str, positions: set[int]) -> dict[int, int]:
    query = select(placements.c.observation, placements.c.question).where(placements.c.namespace == namespace)
    return {
        observation: group
        for chunk in chunks(positions)
        for observation, group in connection.execute(query.where(placements.c.observation.in_(chunk)))
    }


_BODIES = (Consolidated, Rejudged, Regrouped, Retracted, Resolved, Rated, Configured, Forgotten)
_TABLES = (placements, links, corrections, settings)
BELIEFS = View("beliefs", _TABLES, frozenset(body.type for body in _BODIES), _apply)
