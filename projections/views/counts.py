"""The view of how many observations each agent has in the store."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, select

from accord.memory.db.database import chunks
from accord.memory.events import OBSERVED, Event, Forgotten
from accord.memory.log import Log
from accord.projections.projector import Projector, View
from accord.projections.views.tables import tallies


def _apply(connection: Connection, namespace: str, events: Sequence[Event]) -> None:
    counts = Counter(event.agent for event in events if event.type == OBSERVED)
    for event in events:
        if event.type == Forgotten.type:
            counts.subtract(Forgotten.of(event).agents)
    for chunk in chunks(counts):
        taken = tallies.delete().where(tallies.c.namespace == namespace, tallies.c.agent.in_(chunk))
        counts.update(dict(connection.execute(taken.returning(*tallies.c["agent", "observations"])).all()))
    rows = [{"namespace": namespace, "agent": agent, "observations": n} for agent, n in counts.items() if n]
    if rows:
        connection.execute(tallies.insert(), rows)


COUNTS = View("tallies", (tallies,), frozenset({OBSERVED, Forgotten.type}), _apply)


def count_observations(log: Log) -> dict[str, int]:
    query = select(tallies.c.agent, tallies.c.observations).where(tallies.c.namespace == log.namespace)
    with Projector(log, COUNTS).reading() as (connection, checkpoint):
        return Counter(dict(connection.execute(query).all())) + log.observed_after(
            connection, checkpoint.position
        )
