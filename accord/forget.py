"""Erasure: the one way in which content leaves a store."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Any, Self

from pydantic import StrictBool, model_validator
from sqlalchemy import Connection, select

from accord.memory.db.database import chunks, delete_where
from accord.memory.db.schema import events
from accord.memory.errors import NotAllowed, NotFound
from accord.memory.events import OBSERVED, Consolidated, Forgotten, Regrouped
from accord.memory.inputs import Input, Name
from accord.memory.log import Log, has_payload
from accord.memory.observations import names_memory, observation_id, position_of
from accord.memory.records.tables import about_records, erase_rows, record_events
from accord.projections.loader import EvidenceLoader
from accord.projections.projector import Projector
from accord.projections.views import changing_views
from accord.projections.views.tables import stored_models, vectors

_PART = 50_000


class Erasure(Input):
    agent: Name
    id: Name | None = None
    observed_by: Name | None = None
    record: Name | None = None
    everything: StrictBool = False
    only_own: StrictBool = False

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if sum(map(bool, (self.id, self.observed_by, self.record, self.everything))) != 1:
            raise ValueError("say what to forget, by exactly one of id, observed_by, record and everything")
        return self


def forget(beliefs_view: Projector, request: Erasure) -> list[Forgotten]:
    """Erase, and append the event that says so. What is gone already makes no second event."""
    log = beliefs_view.log
    if request.only_own and not request.id and request.observed_by != request.agent:
        raise NotAllowed(f"{request.agent} may forget only its own observations; ask an operator")
    while True:
        loader = EvidenceLoader(beliefs_view)
        ids = _named(loader, request.id, request) if request.id else _observed(log, request)
        rejudge = [] if request.everything else _merged_through(loader, set(map(position_of, ids)))
        with changing_views(log, Forgotten.type) as connection:
            if beliefs_view.checkpoint(connection).revision == loader.revision:
                parts = list(_in_parts(ids, _of_records(log, connection, request), rejudge))
                log.append(connection, [part.by(request.agent) for part in parts])
                for part in parts:
                    erase(log, connection, part)
                return parts


def _in_parts(ids: dict[str, str], of_records: Sequence[int], rejudge: Sequence[int]) -> Iterator[Forgotten]:
    """Several events for a large erasure, so that none is too long to export."""
    lists: list[Collection[Any]] = [ids, of_records, rejudge]
    for some, erased, again in zip_longest(*(chunks(items, _PART) for items in lists), fillvalue=()):
        agents = Counter(ids[id] for id in some)
        yield Forgotten(observations=some, agents=agents, record_events=erased, rejudge=again)


def _named(loader: EvidenceLoader, id: str, request: Erasure) -> dict[str, str]:
    """By id, the agents of the observations that are left to erase."""
    log = loader.projector.log
    try:
        beliefs, observation, state = loader.find(id)
    except NotFound:
        with log.database.read() as connection:
            event = log.at(connection, [position_of(id)]).get(position_of(id))
        if (
            event
            and event.type == OBSERVED
            and observation_id(event.position, event.recorded_at)[1:] == id[1:]
        ):
            return {}
        raise
    named = [*state.members, *beliefs.retracted_from(state)] if names_memory(id) else [observation]
    if request.only_own and any(member.agent != request.agent for member in named):
        raise NotAllowed(
            f"{id} is not {request.agent}'s alone; forget its own observation by id, or ask an operator"
        )
    return {member.id: member.agent for member in sorted(named, key=lambda member: member.position)}


def _observed(log: Log, request: Erasure) -> dict[str, str]:
    if request.record:
        return {}
    query = select(events.c.position, events.c.recorded_at, events.c.agent).order_by(events.c.position)
    query = query.where(events.c.namespace == log.namespace, events.c.type == OBSERVED, has_payload)
    with log.database.read() as connection:
        rows = connection.execute(
            query if request.everything else query.where(events.c.agent == request.observed_by)
        )
        return {observation_id(position, recorded_at): agent for position, recorded_at, agent in rows}


def _of_records(log: Log, connection: Connection, request: Erasure) -> tuple[int, ...]:
    if request.everything:
        query = select(events.c.position).where(
            events.c.namespace == log.namespace, about_records, has_payload
        )
    elif request.record:
        where = record_events.c.namespace == log.namespace, record_events.c.name == request.record
        query = select(record_events.c.position).where(*where)
    else:
        return ()
    return tuple(sorted(connection.scalars(query)))


def _merged_through(loader: EvidenceLoader, gone: Collection[int]) -> list[int]:
    """The observations that are in a statement only because the judge matched them with one that goes."""
    evidence = loader.evidence
    loader.load(gone)
    statements = set(filter(None, map(evidence.statement_of.get, gone)))
    others = {
        position
        for statement in statements
        for position in evidence.members[statement]
        if position not in gone
    }
    leaning: set[int] = set()
    for event in loader.decisions_about(others):
        if event.type == Regrouped.type:
            leaning.difference_update(*Regrouped.of(event).groups)
        elif event.type == Consolidated.type and (placed := Consolidated.of(event)).observation in others:
            leaning.discard(placed.observation)
            if placed.twin in gone or placed.twin in leaning:
                leaning.add(placed.observation)
    return sorted(leaning & evidence.observations.keys())


def erase(log: Log, connection: Connection, forgotten: Forgotten) -> None:
    """Remove what the event names, and all that came from it. The views must have read what it names."""
    log.erase(connection, forgotten.positions)
    for model in stored_models(log, connection):
        delete_where(
            connection, log.namespace, vectors.c.observation, forgotten.positions, vectors.c.model == model
        )
    erase_rows(connection, log.namespace, forgotten.record_events)
