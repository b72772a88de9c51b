"""The view of what the judge has still to look at."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from accord.memory.db.database import delete_where
from accord.memory.events import OBSERVED, Consolidated, Event, Forgotten, Regrouped, Rejudged
from accord.memory.log import Log
from accord.projections.projector import Projector, View
from accord.projections.views.tables import backlog


def _apply(connection: Connection, namespace: str, events: Sequence[Event]) -> None:
    waits: dict[int, bool] = {}
    for event in events:
        if event.type == OBSERVED:
            waits[event.position] = True
        elif event.type == Consolidated.type:
            waits[Consolidated.of(event).observation] = False
        elif event.type == Rejudged.type:
            waits |= dict.fromkeys(Rejudged.of(event).pending, True)
        elif event.type == Forgotten.type:
            forgotten = Forgotten.of(event)
            waits |= dict.fromkeys(forgotten.positions, False) | dict.fromkeys(forgotten.rejudge, True)
        else:
            # A statement made by hand has yet to be compared with its neighbours.
            for group in Regrouped.of(event).groups:
                waits |= {position: position == min(group) for position in group}
    earlier = [position for position in waits if position < events[0].position]
    delete_where(connection, namespace, backlog.c.observation, earlier)
    if rows := [{"namespace": namespace, "observation": position} for position in waits if waits[position]]:
        connection.execute(backlog.insert(), rows)


_TYPES = frozenset({OBSERVED, Consolidated.type, Rejudged.type, Regrouped.type, Forgotten.type})
BACKLOG = View("backlog", (backlog,), _TYPES, _apply)


def waiting(log: Log, connection: Connection, after: int, through: int, limit: int) -> list[int]:
    query = (
        select(backlog.c.observation)
        .where(backlog.c.namespace == log.namespace, backlog.c.observation.between(after + 1, through))
        .order_by(backlog.c.observation)
        .limit(limit)
    )
    return list(connection.scalars(query))


def count_waiting(log: Log) -> int:
    query = select(func.count()).where(backlog.c.namespace == log.namespace)
    with Projector(log, BACKLOG).reading() as (connection, checkpoint):
        return (
            connection.execute(query).scalar_one()
            + log.observed_after(connection, checkpoint.position).total()
        )
