"""Reads the evidence for a question from the view when it is first needed, and keeps its timeline."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import Any

from sqlalchemy import Column, Connection, Row, func, select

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
from accord.projections.belief.view import RETRACTED, Link, links_of, questions_of
from accord.projections.projector import Projector
from accord.projections.tables import corrections, links, placements, settings

_CAPACITY = 100_000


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
            tables = (placements, links, corrections)
            since = {
                row.since
                for table in tables
                for row in self._rows(connection, table.c.observation, positions)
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
        questions = set(questions_of(connection, self._log.namespace, wanted).values())
        placed = {row.observation: row for row in self._rows(connection, placements.c.question, questions)}
        placed = {position: row for position, row in placed.items() if row.statement}
        fresh = (wanted | placed.keys()) - self._loaded
        evidence.observations |= observations_at(self._log, connection, fresh)
        for row in self._rows(connection, corrections.c.observation, fresh):
            corrected = evidence.retracted if row.kind == RETRACTED else evidence.overruled
            corrected[row.observation] = (row.since, row.other)
        for position in sorted(placed.keys() & fresh):
            evidence.place(position, placed[position].statement)
        for row in self._rows(connection, links.c.observation, placed.keys() & fresh):
            evidence.link(Link(*(getattr(row, name) for name in Link._fields)))
        self._loaded |= fresh

    def _rows(
        self, connection: Connection, column: Column[int], values: Collection[int]
    ) -> list[Row[*tuple[Any, ...]]]:
        """The rows that held at this revision, oldest first."""
        table = column.table
        query = select(table).where(table.c.namespace == self._log.namespace, table.c.since <= self.revision)
        rows = [row for chunk in chunks(values) for row in connection.execute(query.where(column.in_(chunk)))]
        return sorted(rows, key=lambda row: row.since)

    def _setting(self, connection: Connection, type: str) -> Event | None:
        position = self._last(connection, type)
        return self._log.at(connection, [position]).get(position)

    def _last(self, connection: Connection, type: str) -> int:
        query = select(func.max(settings.c.since)).where(
            settings.c.namespace == self._log.namespace,
            settings.c.type == type,
            settings.c.since <= self.revision,
        )
        return connection.execute(query).scalar() or 0
