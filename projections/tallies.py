"""The view of how many observations each agent has in the store."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, select

from accord.memory.database import chunks
from accord.memory.events import Event
from accord.memory.forgetting import Forgotten
from accord.memory.log import Log
from accord.memory.observing import OBSERVED
from accord.projections.projector import Projector, View
from accord.projections.tables import tallies


def _apply(connection: Connection, namespace: str, events: Sequence[Event]) -> None:
    counts = Counter(event.agent for event in events if event.type == OBSERVED)
    for event in events:
        if event.type == Forgotten.type:
            counts.subtract(Forgotten.of(event).agents)
    for chunk in chunks(counts):
        taken = tallies.delete().where(tallies.c.namespace == namespace, tallies.c.agent.in_(chunk))
        counts.update(
            dict(connection.execute(taken.returning(tallies.c.agent, tallies.c.observations)).all())
        )
    if rows := [
        {"namespace": namespace, "agent": agent, "observations": n} for agent, n in counts.items() if n
    ]:
        connection.execute(tallies.insert(), rows)


TALLIES = View("tallies", (tallies,), frozenset({OBSERVED, Forgotten.type}), _apply)


def count_observations(log: Log) -> dict[str, int]:
    query = select(tallies.c.agent, tallies.c.observations).where(tallies.c.namespace == log.namespace)
    with Projector(log, TALLIES).reading() as (connection, _):
        return dict(connection.execute(query).all())
