"""Reads the evidence for a question from the view when it is first needed, and keeps its timeline."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from itertools import chain
from operator import attrgetter
from typing import Any

from sqlalchemy import BigInteger, Connection, Row, Select, Text, bindparam, func, select

from accord.memory.database import chunks
from accord.memory.decisions import Comparison, Configured
from accord.memory.events import Event
from accord.memory.forgetting import Forgotten
from accord.memory.forks import cached_property
from accord.memory.observations import Observation
from accord.memory.observing import find, observations_at
from accord.memory.ratings import Rated
from accord.projections.belief.evidence import Evidence, Report
from accord.projections.belief.timeline import Timeline
from accord.projections.belief.trust import DISPUTE_WINDOW, Trust
from accord.projections.belief.view import RETRACTED, Link, links_of
from accord.projections.projector import Projector
from accord.projections.tables import corrections, links, placements, settings

_CAPACITY = 100_000

# Built once: every recall runs these, and building a statement costs more than running it.
_NAMESPACE, _REVISION = bindparam("namespace", type_=Text), bindparam("revision", type_=BigInteger)
_POSITIONS = bindparam("positions", type_=BigInteger, expanding=True)
_ABOUT = {
    table: select(table).where(
        table.c.namespace == _NAMESPACE, table.c.since <= _REVISION, table.c.observation.in_(_POSITIONS)
    )
    for table in (placements, links, corrections)
}
_asked = placements.alias()
_ON_QUESTIONS = select(placements).where(
    placements.c.namespace == _NAMESPACE,
    placements.c.since <= _REVISION,
    placements.c.question.in_(
        select(_asked.c.question).where(
            _asked.c.namespace == _NAMESPACE, _asked.c.observation.in_(_POSITIONS)
        )
    ),
)
_LAST_SETTING = select(func.max(settings.c.since)).where(
    settings.c.namespace == _NAMESPACE, settings.c.type == bindparam("type"), settings.c.since <= _REVISION
)


class Ledger:
    """Beliefs as they stood at one position of the log. For one thread at a time."""

    def __init__(self, projector: Projector, revision: int) -> None:
        self.revision = revision
        self.evidence = Evidence()
        self.projector = projector
        self._log = projector.log
        self._loaded: set[int] = set()
        self._timelines: dict[int, Timeline] = {}

    def renewed(self, revision: int) -> "Ledger":
        """This ledger if it still holds and has room, or else an empty one."""
        fits = revision == self.revision and len(self._loaded) < _CAPACITY
        return self if fits else Ledger(self.projector, revision)

    @cached_property
    def trust(self) -> Trust:
        with self.projector.reading() as (connection, _):
            rated, configured = (self._setting(connection, body.type) for body in (Rated, Configured))
        return Trust(
            Rated.of(rated) if rated else Rated(fitted_at=0, learned={}, pinned={}),
            timedelta(seconds=Configured.of(configured).dispute_window) if configured else DISPUTE_WINDOW,
        )

    @cached_property
    def judged_through(self) -> int:
        """No observation after this position has been judged."""
        query = select(func.max(placements.c.observation)).where(
            placements.c.namespace == self._log.namespace
        )
        with self.projector.reading() as (connection, _):
            return connection.execute(query).scalar() or 0

    @cached_property
    def erased_at(self) -> int:
        """The position of the last erasure."""
        with self.projector.reading() as (connection, _):
            return self._last(connection, Forgotten.type)

    def load(self, positions: Iterable[int]) -> None:
        """Read these observations, with everything else on their questions."""
        if wanted := set(positions) - self._loaded:
            with self.projector.reading() as (connection, _):
                self._read(connection, wanted)

    def timeline(self, statement: int) -> Timeline:
        question = self.evidence.question_of[statement]
        if question not in self._timelines:
            self._timelines[question] = Timeline(self.evidence, self.trust, self.reports(question))
        return self._timelines[question]

    def reports(self, question: int) -> list[Report]:
        evidence = self.evidence
        self.load(position for own in evidence.statements[question] for position in evidence.fuller[own])
        evidence.bridge(question)
        return list(evidence.reports(question))

    def decisions_about(self, positions: Collection[int]) -> list[Event]:
        """The events that placed, linked or corrected these observations, in order."""
        with self.projector.reading() as (connection, _):
            since = {
                row.since for query in _ABOUT.values() for row in self._rows(connection, query, positions)
            }
            events = self._log.at(connection, since)
        return [events[position] for position in sorted(events)]

    def observation(self, id: str) -> Observation:
        """The one that an id, of an observation or of a memory, is named after."""
        with self._log.database.read() as connection:
            return find(self._log, connection, [id])[0]

    def place(self, position: int, statement: int, comparisons: Collection[Comparison]) -> None:
        """Take in a decision ahead of its commit. A report later than all the others costs one step."""
        evidence = self.evidence
        seen = evidence.observations[position]
        is_new = statement not in evidence.question_of
        made = list(links_of(comparisons))
        rivals = {evidence.statement_of.get(link.other) for link in made if link.relation == "conflict"}
        questions = {evidence.question_of.get(own) for own in (statement, *filter(None, rivals))} - {None}
        timelines = [self._timelines.pop(question, None) for question in filter(None, questions)]
        only_adds = position not in evidence.statement_of and (is_new or not rivals)

        evidence.place(position, statement)
        for link in made:
            evidence.link(link)
        # A fuller note lends support to others, whose timelines change with it.
        self.load(evidence.shorter[statement])
        for shorter in filter(None, map(evidence.statement_of.get, evidence.shorter[statement])):
            self._timelines.pop(evidence.question_of[shorter], None)

        report = Report(seen.observed_at, position, statement, seen)
        plain = (
            evidence.counts(position) and not evidence.fuller[statement] and not evidence.shorter[statement]
        )
        kept = timelines[0] if len(timelines) == 1 and only_adds and plain else None
        if kept and kept.reports and report[:2] > kept.reports[-1][:2]:
            kept.add(report)
            self._timelines[evidence.question_of[statement]] = kept

    def _read(self, connection: Connection, wanted: set[int]) -> None:
        evidence = self.evidence
        latest = {row.observation: row.statement for row in self._rows(connection, _ON_QUESTIONS, wanted)}
        placed = {position: statement for position, statement in latest.items() if statement}
        fresh = (wanted | placed.keys()) - self._loaded
        evidence.observations |= observations_at(self._log, connection, fresh)
        for row in self._rows(connection, _ABOUT[corrections], fresh):
            corrected = evidence.retracted if row.kind == RETRACTED else evidence.overruled
            corrected[row.observation] = (row.since, row.other)
        for position in sorted(placed.keys() & fresh):
            evidence.place(position, placed[position])
        for row in self._rows(connection, _ABOUT[links], placed.keys() & fresh):
            evidence.link(Link(*(getattr(row, name) for name in Link._fields)))
        self._loaded |= fresh

    def _rows(
        self, connection: Connection, query: Select[*tuple[Any, ...]], positions: Collection[int]
    ) -> list[Row[*tuple[Any, ...]]]:
        """The rows that held at this revision, oldest first."""
        pages = (connection.execute(query, self._given(positions=chunk)).all() for chunk in chunks(positions))
        return sorted(chain.from_iterable(pages), key=attrgetter("since"))

    def _given(self, **values: object) -> dict[str, object]:
        return {"namespace": self._log.namespace, "revision": self.revision, **values}

    def _setting(self, connection: Connection, type: str) -> Event | None:
        position = self._last(connection, type)
        return self._log.at(connection, [position]).get(position)

    def _last(self, connection: Connection, type: str) -> int:
        return connection.execute(_LAST_SETTING, self._given(type=type)).scalar() or 0
