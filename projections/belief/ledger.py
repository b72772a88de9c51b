"""Reads the evidence for a question from the view when it is first needed, and keeps its timeline."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import timedelta
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select

from accord.memory.database import chunks
from accord.memory.decisions import Comparison, Configured
from accord.memory.events import Event
from accord.memory.forks import cached_property
from accord.memory.observations import Observation
from accord.memory.observing import find, observations_at
from accord.memory.ratings import Rated
from accord.projections.belief.evidence import Evidence, Report
from accord.projections.belief.queries import ABOUT, LAST_PLACED, LAST_SETTING, ON_QUESTIONS
from accord.projections.belief.replica import Replica
from accord.projections.belief.timeline import Timeline
from accord.projections.belief.trust import DISPUTE_WINDOW, Trust
from accord.projections.belief.view import RETRACTED, Link, links_of
from accord.projections.projector import Projector
from accord.projections.tables import corrections

_CAPACITY = 100_000
Fetch = Callable[[Collection[int]], dict[int, Observation]]


class Loan(NamedTuple):
    """What a reader already has in hand, and the ledger then need not fetch."""

    replica: Replica
    """At the ledger's revision."""
    observations: Fetch
    """Those that are not erased, of the ones asked for."""


class Ledger:
    """Beliefs as they stood at one position of the log. For one thread at a time."""

    def __init__(self, projector: Projector, revision: int) -> None:
        self.revision = revision
        self.evidence = Evidence()
        self.projector = projector
        self.loan: Loan | None = None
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
        with self.projector.reading() as (connection, _):
            return connection.execute(LAST_PLACED, self._given()).scalar() or 0

    def load(self, positions: Iterable[int]) -> None:
        """Read these observations, with everything else on their questions."""
        if not (wanted := set(positions) - self._loaded):
            return
        if self.loan and (rows := self.loan.replica.rows(wanted)) is not None:
            self._take(wanted, rows, self.loan.observations)
            return
        with self.projector.reading() as (connection, _):
            rows = self._rows(connection, ON_QUESTIONS, wanted)
            unplaced = self._rows(connection, ABOUT[corrections], wanted - {row[1] for row in rows})
            fetch = self.loan.observations if self.loan else partial(observations_at, self._log, connection)
            self._take(wanted, rows, fetch, unplaced)

    def load_with_backing(self, positions: Collection[int]) -> None:
        """Also the fuller notes that back them, in one reading and not one for each timeline."""
        self.load(positions)
        statements = filter(None, map(self.evidence.statement_of.get, positions))
        self.load(position for own in statements for position in self.evidence.fuller[own])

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
                row.since for query in ABOUT.values() for row in self._rows(connection, query, positions)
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

        self.judged_through = max(self.judged_through, position)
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

    def _take(
        self, wanted: set[int], rows: Sequence[Any], fetch: Fetch, unplaced: Iterable[Any] = ()
    ) -> None:
        """`unplaced` are the corrections of observations that have no row."""
        evidence = self.evidence
        latest = {position: statement for _, position, statement in sorted({row[:3] for row in rows})}
        placed = {position for position, statement in latest.items() if statement}
        fresh = (wanted | placed) - self._loaded
        evidence.observations |= fetch(fresh)

        corrected = {(*row[3:6], row[1]) for row in rows if row[3] and row[1] in fresh}
        corrected |= {(row.since, row.kind, row.other, row.observation) for row in unplaced}
        for since, kind, other, position in sorted(corrected, key=lambda correction: correction[0]):
            (evidence.retracted if kind == RETRACTED else evidence.overruled)[position] = (since, other)

        placed &= fresh
        for position in sorted(placed):
            evidence.place(position, latest[position])
        for _, *link in sorted({row[6:-1] for row in rows if row[6] and row[1] in placed}):
            evidence.link(Link(*link))
        self._loaded |= fresh

    def _rows(
        self, connection: Connection, query: Select[*tuple[Any, ...]], positions: Collection[int]
    ) -> list[Any]:
        pages = (connection.execute(query, self._given(positions=chunk)).all() for chunk in chunks(positions))
        return list(chain.from_iterable(pages))

    def _given(self, **values: object) -> dict[str, object]:
        return {"namespace": self._log.namespace, "revision": self.revision, **values}

    def _setting(self, connection: Connection, type: str) -> Event | None:
        position = connection.execute(LAST_SETTING, self._given(type=type)).scalar() or 0
        return self._log.at(connection, [position]).get(position)
