"""The view of which judges' decisions remain, and from which observation on."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from accord.memory.events import Consolidated, Event, Rejudged, judge_of
from accord.memory.log import Log
from accord.projections.projector import Projector, View
from accord.projections.views.tables import judges


def _apply(connection: Connection, namespace: str, events: Sequence[Event]) -> None:
    stored = _read(connection, namespace)
    firsts = dict(stored)
    for event in events:
        if event.type == Consolidated.type:
            decision = Consolidated.of(event)
            judge = judge_of(decision.judge)
            firsts[judge] = min(decision.observation, firsts.get(judge, decision.observation))
            continue
        rejudged = Rejudged.of(event)
        for judge in firsts.keys() - {judge_of(rejudged.judge)}:
            if rejudged.resume_at:
                firsts[judge] = max(firsts[judge], rejudged.resume_at)
            else:
                del firsts[judge]
    if firsts != stored:
        connection.execute(judges.delete().where(judges.c.namespace == namespace))
        if rows := [
            {"namespace": namespace, "judge": name, "observation": at} for name, at in firsts.items()
        ]:
            connection.execute(judges.insert(), rows)


def _read(connection: Connection, namespace: str) -> dict[str, int]:
    query = select(judges.c.judge, judges.c.observation).where(judges.c.namespace == namespace)
    return dict(connection.execute(query).all())


JUDGES = View("judges", (judges,), frozenset({Consolidated.type, Rejudged.type}), _apply)


def read_judges(log: Log) -> dict[str, int]:
    """By judge, the position from which its decisions, or others that rest on them, remain."""
    with Projector(log, JUDGES).reading() as (connection, _):
        return _read(connection, log.namespace)
