"""The view of decisions: which observations say the same, which conflict, and what was corrected."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Table, select

from accord.memory.database import chunks
from accord.memory.decisions import Comparison, Configured, Consolidated, Regrouped, Resolved, Retracted
from accord.memory.events import Event
from accord.memory.forgetting import Forgotten
from accord.memory.ratings import Rated
from accord.projections.projector import View
from accord.projections.tables import corrections, links, placements, settings

RETRACTED, OVERRULED = "retracted", "overruled"


class Link(NamedTuple):
    """A verdict as one of its two observations sees it."""

    observation: int
    other: int
    relation: Literal["conflict", "unrelated", "shorter", "fuller"]
    sure: bool
    span_start: int | None = None
    span_end: int | None = None


def links_of(comparisons: Iterable[Comparison]) -> Iterator[Link]:
    for comparison in comparisons:
        verdict = comparison.verdict
        for side, own, other, span in (
            ("first", comparison.first, comparison.second, verdict.first_span),
            ("second", comparison.second, comparison.first, verdict.second_span),
        ):
            if verdict.relation == "detail":
                yield Link(own, other, "fuller" if verdict.fuller == side else "shorter", verdict.sure)
            elif verdict.relation != "same":
                yield Link(own, other, verdict.relation, verdict.sure, *span or ())


def _rows(event: Event) -> Iterator[tuple[Table, dict[str, Any]]]:
    match event.type:
        case Consolidated.type:
            decision = Consolidated.of(event)
            yield placements, {"observation": decision.observation, "statement": decision.statement}
            yield from ((links, link._asdict()) for link in links_of(decision.comparisons))
        case Regrouped.type:
            for group in Regrouped.of(event).groups:
                statement = min(group)
                yield from ((placements, {"observation": own, "statement": statement}) for own in group)
        case Retracted.type:
            retracted = Retracted.of(event)
            for own in retracted.observations:
                yield corrections, {"observation": own, "kind": RETRACTED, "other": retracted.heir}
        case Resolved.type:
            resolved = Resolved.of(event)
            for own in resolved.losers:
                yield corrections, {"observation": own, "kind": OVERRULED, "other": resolved.winner}
        case Forgotten.type:
            yield from (
                (placements, {"observation": own, "statement": None}) for own in Forgotten.of(event).rejudge
            )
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
    ties += [(row["observation"], row["other"]) for row in added[links] if row["relation"] == "conflict"]
    questions = _join_questions(connection, namespace, ties)
    for row in added[placements]:
        row["question"] = questions[row["observation"]]
    for table, rows in added.items():
        if rows:
            connection.execute(table.insert(), rows)


def _join_questions(connection: Connection, namespace: str, ties: list[tuple[int, int]]) -> dict[int, int]:
    """Give tied observations one question, in the stored rows too, and return each one's."""
    tied = {position for tie in ties for position in tie}
    stored = questions_of(connection, namespace, tied)
    parent = dict(stored)

    def root(position: int) -> int:
        while (above := parent.get(position, position)) != position:
            parent[position] = position = parent.get(above, above)
        return position

    for tie in ties:
        low, high = sorted(map(root, tie))
        parent[high] = low
    for question in set(stored.values()):
        if root(question) != question:
            own = (placements.c.namespace == namespace, placements.c.question == question)
            connection.execute(placements.update().where(*own).values(question=root(question)))
    return {position: root(position) for position in tied}


def questions_of(connection: Connection, namespace: str, positions: set[int]) -> dict[int, int]:
    query = select(placements.c.observation, placements.c.question).where(placements.c.namespace == namespace)
    return {
        observation: question
        for chunk in chunks(positions)
        for observation, question in connection.execute(query.where(placements.c.observation.in_(chunk)))
    }


BELIEFS = View(
    "beliefs",
    (placements, links, corrections, settings),
    frozenset(
        body.type for body in (Consolidated, Regrouped, Retracted, Resolved, Rated, Configured, Forgotten)
    ),
    _apply,
)
