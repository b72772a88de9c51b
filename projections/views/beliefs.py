"""The view of decisions: which observations say the same, which conflict, and what was corrected."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Table, select

from accord.memory.db.database import chunks
from accord.memory.events import (
    Configured,
    Consolidated,
    Event,
    Forgotten,
    Rated,
    Regrouped,
    Resolved,
    Retracted,
)
from accord.projections.belief.evidence import CONFLICTS, links_of
from accord.projections.projector import View
from accord.projections.views.tables import corrections, links, placements, settings

RETRACTED, OVERRULED = "retracted", "overruled"


def _rows(event: Event) -> Iterator[tuple[Table, dict[str, Any]]]:
    match event.type:
        case Consolidated.type:
            decision = Consolidated.of(event)
            yield placements, {"observation": decision.observation, "statement": decision.statement}
            yield from ((links, link._asdict()) for link in links_of(decision.comparisons))
        case Regrouped.type:
            for group in Regrouped.of(event).groups:
                statement = min(group)
                yield from (
                    (placements, {"observation": position, "statement": statement}) for position in group
                )
        case Retracted.type:
            retracted = Retracted.of(event)
            for position in retracted.observations:
                yield corrections, {"observation": position, "kind": RETRACTED, "other": retracted.heir}
        case Resolved.type:
            resolved = Resolved.of(event)
            for position in resolved.losers:
                yield corrections, {"observation": position, "kind": OVERRULED, "other": resolved.winner}
        case Forgotten.type:
            for position in Forgotten.of(event).rejudge:
                yield placements, {"observation": position, "statement": None}
        case _:
            yield settings, {"type": event.type}


def concerned(events: Iterable[Event]) -> set[int]:
    """The observations that these events add rows about, and the statements that they join."""
    rows = (row for event in events if event.type in BELIEFS.types for _, row in _rows(event))
    return {row[name] for row in rows for name in ("observation", "statement") if row.get(name)}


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


_BODIES = (Consolidated, Regrouped, Retracted, Resolved, Rated, Configured, Forgotten)
_TABLES = (placements, links, corrections, settings)
BELIEFS = View("beliefs", _TABLES, frozenset(body.type for body in _BODIES), _apply)
