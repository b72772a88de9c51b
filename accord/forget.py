"""Erasure: the one way in which content leaves a store."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Any, Self

from pydantic import StrictBool, model_validator
from sqlalchemy import Column, Connection, select

from accord.memory.db.database import chunks
from accord.memory.db.schema import events, leases
from accord.memory.errors import NotAllowed, NotFound
from accord.memory.events import OBSERVED, Consolidated, Forgotten, Regrouped
from accord.memory.ids import names_memory, observation_id, position_of
from accord.memory.inputs import Input, Name
from accord.memory.log import Log, has_payload
from accord.memory.records.sql import LEASE_SCOPE
from accord.memory.records.tables import (
    about_records,
    escalations,
    record_events,
    record_fields,
    record_rules,
    records,
)
from accord.projections.loader import EvidenceLoader
from accord.projections.projector import Projector
from accord.projections.views import changing_views
from accord.projections.views.tables import vectors
from accord.projections.views.vectors import stored_models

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


def forget(beliefs_view: Projector, asked: Erasure) -> list[Forgotten]:
    """Erase, and append the event that says so. What is gone already makes no second event."""
    log = beliefs_view.log
    if asked.only_own and not asked.id and asked.observed_by != asked.agent:
        raise NotAllowed(f"{asked.agent} may forget only its own observations; ask an operator")
    while True:
        loader = EvidenceLoader(beliefs_view)
        ids = _named(loader, asked.id, asked) if asked.id else _observed(log, asked)
        rejudge = [] if asked.everything else _merged_through(loader, set(map(position_of, ids)))
        with changing_views(log, Forgotten.type) as connection:
            if beliefs_view.checkpoint(connection).revision == loader.revision:
                parts = list(_in_parts(ids, _of_records(log, connection, asked), rejudge))
                log.append(connection, [part.by(asked.agent) for part in parts])
                for part in parts:
                    erase(log, connection, part)
                return parts


def _in_parts(ids: dict[str, str], of_records: Sequence[int], rejudge: Sequence[int]) -> Iterator[Forgotten]:
    """Several events for a large erasure, so that none is too long to export."""
    lists: list[Collection[Any]] = [ids, of_records, rejudge]
    for some, erased, again in zip_longest(*(chunks(own, _PART) for own in lists), fillvalue=()):
        agents = Counter(ids[id] for id in some)
        yield Forgotten(observations=some, agents=agents, record_events=erased, rejudge=again)


def _named(loader: EvidenceLoader, id: str, asked: Erasure) -> dict[str, str]:
    """By id, the agents of the observations that are left to erase."""
    log = loader.projector.log
    try:
        beliefs, seen, state = loader.find(id)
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
    named = [*state.members, *beliefs.taken_back(state)] if names_memory(id) else [seen]
    if asked.only_own and any(own.agent != asked.agent for own in named):
        raise NotAllowed(
            f"{id} is not {asked.agent}'s alone; forget its own observation by id, or ask an operator"
        )
    return {own.id: own.agent for own in sorted(named, key=lambda own: own.position)}


def _observed(log: Log, asked: Erasure) -> dict[str, str]:
    if asked.record:
        return {}
    query = select(events.c.position, events.c.recorded_at, events.c.agent).order_by(events.c.position)
    query = query.where(events.c.namespace == log.namespace, events.c.type == OBSERVED, has_payload)
    with log.database.read() as connection:
        rows = connection.execute(
            query if asked.everything else query.where(events.c.agent == asked.observed_by)
        )
        return {observation_id(position, recorded_at): agent for position, recorded_at, agent in rows}


def _of_records(log: Log, connection: Connection, asked: Erasure) -> tuple[int, ...]:
    if asked.everything:
        query = select(events.c.position).where(
            events.c.namespace == log.namespace, about_records, has_payload
        )
    elif asked.record:
        own = record_events.c.namespace == log.namespace, record_events.c.name == asked.record
        query = select(record_events.c.position).where(*own)
    else:
        return ()
    return tuple(sorted(connection.scalars(query)))


def _merged_through(loader: EvidenceLoader, gone: Collection[int]) -> list[int]:
    """The observations that are in a statement only because the judge matched them with one that goes."""
    evidence = loader.evidence
    loader.load(gone)
    statements = set(filter(None, map(evidence.statement_of.get, gone)))
    others = {own for statement in statements for own in evidence.members[statement] if own not in gone}
    leaning: set[int] = set()
    for event in loader.decisions_about(others):
        if event.type == Regrouped.type:
            leaning.difference_update(*Regrouped.of(event).groups)
        elif event.type == Consolidated.type and (placed := Consolidated.of(event)).observation in others:
            twins = (c.first for c in placed.comparisons if c.verdict.relation == "same")
            leaning.discard(placed.observation)
            if any(twin in gone or twin in leaning for twin in twins):
                leaning.add(placed.observation)
    return sorted(leaning & evidence.observations.keys())


def erase(log: Log, connection: Connection, forgotten: Forgotten) -> None:
    """Remove what the event names, and all that came from it. The views must have read what it names."""

    def delete(column: Column[Any], values: list[Any], *more: Any) -> None:
        own = column.table.c.namespace == log.namespace
        for chunk in chunks(values):
            connection.execute(column.table.delete().where(own, column.in_(chunk), *more))

    positions = forgotten.positions
    log.erase(connection, positions)
    for model in stored_models(log, connection):
        delete(vectors.c.observation, positions, vectors.c.model == model)

    of_records = list(forgotten.record_events)
    named = select(record_events.c.name).where(record_events.c.namespace == log.namespace)
    names = {
        name
        for chunk in chunks(of_records)
        for name in connection.scalars(named.where(record_events.c.position.in_(chunk)))
    }
    for table in (records, record_fields):
        delete(table.c.name, list(names))
    for table in (record_events, record_rules, escalations):
        delete(table.c.position, of_records)
    delete(leases.c.name, [LEASE_SCOPE + name for name in names])
