"""Loads evidence from the beliefs view, so that the rules of belief never need the database."""

import pickle
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    Select,
    Text,
    and_,
    bindparam,
    func,
    or_,
    select,
)

from accord.memory.db.database import chunks
from accord.memory.db.schema import events
from accord.memory.errors import NotFound
from accord.memory.events import OBSERVED, Comparison, Configured, Event, Rated, Status
from accord.memory.forks import cached_property
from accord.memory.observations import Observation
from accord.memory.observe import find, observations_at
from accord.memory.times import now
from accord.projections.belief import explanation
from accord.projections.belief.beliefs import Beliefs, first_observation
from accord.projections.belief.confidence import DISPUTE_WINDOW, Trust
from accord.projections.belief.evidence import Evidence, Link
from accord.projections.belief.memories import Memory, MemoryState
from accord.projections.belief.timeline import Timeline, Timelines
from accord.projections.projector import Projector
from accord.projections.views.beliefs import OVERRULED, RETRACTED, concerned, groups_of
from accord.projections.views.tables import corrections, links, placements, settings

Fetch = Callable[[Collection[int]], dict[int, Observation]]
"""From positions to the observations that are there and not erased."""

_CAPACITY = 100_000  # Observations in a loader that is kept between uses.
_PAGE = 10_000
_LONGEST = 500  # Rows. A longer group stays in the database, or each update would read all of it again.
_UNPLACED, _ALONE = 0, -1


class _Row(NamedTuple):
    """A placement, joined with one correction and one link of its observation, if it has any."""

    since: int
    observation: int
    statement: int | None
    group: int
    corrected_since: int = 0
    correction: str | None = None
    corrected_for: Any = None
    linked_since: int = 0
    other: int | None = None
    relation: Any = None
    sure: bool = False
    span_start: int | None = None
    span_end: int | None = None


# These are built once, since building a statement costs more than running it.
_NAMESPACE, _REVISION = bindparam("namespace", type_=Text), bindparam("revision", type_=BigInteger)
_POSITIONS = bindparam("positions", type_=BigInteger, expanding=True)


def _held(table: FromClause) -> ColumnElement[bool]:
    held = and_(table.c.namespace == _NAMESPACE, table.c.since <= _REVISION)
    return and_(held, or_(links.c.until.is_(None), links.c.until > _REVISION)) if table is links else held


def _beside_placement(table: FromClause) -> ColumnElement[bool]:
    return and_(_held(table), table.c.observation == placements.c.observation)


_ROWS = (
    select(
        *placements.c["since", "observation", "statement", "question"],
        *corrections.c["since", "kind", "other"],
        *links.c["since", "other", "relation", "sure", "span_start", "span_end"],
    )
    .outerjoin_from(placements, corrections, _beside_placement(corrections))
    .outerjoin_from(placements, links, _beside_placement(links))
    .where(_held(placements))
)
_wanted = placements.alias()
_groups = select(_wanted.c.question).where(
    _wanted.c.namespace == _NAMESPACE, _wanted.c.observation.in_(_POSITIONS)
)
_ROWS_AROUND = _ROWS.where(placements.c.question.in_(_groups))
_ROWS_OF_GROUPS = _ROWS.where(placements.c.question.in_(_POSITIONS))
_ROWS_IN_RANGE = _ROWS.where(placements.c.question.between(bindparam("first"), bindparam("last")))
_ABOUT = {
    table: select(table).where(_held(table), table.c.observation.in_(_POSITIONS))
    for table in (placements, links, corrections)
}
_LAST_SETTING = select(func.max(settings.c.since)).where(
    _held(settings), settings.c.type == bindparam("type")
)
_LAST_PLACED = select(func.max(placements.c.observation)).where(placements.c.namespace == _NAMESPACE)
_CORRECTED = select(corrections.c.observation).where(_held(corrections))
_PLACED_FROM = (
    select(placements.c.observation)
    .distinct()
    .where(_held(placements), placements.c.observation >= bindparam("first"))
    .order_by(placements.c.observation)
)


def _latest(rows: Iterable[_Row]) -> dict[int, _Row]:
    """By observation, a row of the placement that holds."""
    return {row.observation: row for row in sorted(rows, key=lambda row: row.since)}


class RowCache:
    """The beliefs view's rows, held compactly in the process. It has ids and verdicts, never text."""

    def __init__(self) -> None:
        self.revision = 0
        self._group_of = array("q")  # By position. A group that is not held is read from the database.
        self._held: dict[int, bytes] = {}
        self._long: set[int] = set()

    @property
    def nbytes(self) -> int:
        return 8 * len(self._group_of) + 250 * len(self._held)

    def rows(self, positions: Iterable[int]) -> list[_Row] | None:
        """The rows of these observations' conflict groups, or None if the database has to be asked."""
        alone, groups = [], set()
        for position in positions:
            group = self._group_of[position] if position <= self.revision else _UNPLACED
            if group == _ALONE:
                alone.append(_Row(0, position, position, position))
            elif group != _UNPLACED:
                groups.add(group)
        if not self._held.keys() >= groups:
            return None
        return alone + [_Row._make(row) for group in groups for row in pickle.loads(self._held[group])]

    def advance(self, projector: Projector, connection: Connection, revision: int) -> None:
        """Read what has changed. The view must have this revision in the connection's snapshot."""
        namespace = projector.log.namespace
        given = {"namespace": namespace, "revision": revision}
        self._group_of.frombytes(bytes(8 * max(revision + 1 - len(self._group_of), 0)))
        if revision > 2 * self.revision:
            self._drop(connection.scalars(_CORRECTED, given).all())
            for first in range(1, revision, _PAGE):
                self._hold(
                    connection.execute(_ROWS_IN_RANGE, given | {"first": first, "last": first + _PAGE - 1})
                )
        else:
            after = self.revision
            while after < revision:
                page = projector.page(connection, after)
                self._drop(changed := concerned(page))
                for chunk in chunks(set(groups_of(connection, namespace, changed).values()) - self._long):
                    self._hold(connection.execute(_ROWS_OF_GROUPS, given | {"positions": chunk}))
                after = page[-1].position
        self.revision = revision

    def _drop(self, positions: Collection[int]) -> None:
        for position in positions:
            self._held.pop(self._group_of[position], None)
            self._group_of[position] = position

    def _hold(self, result: Iterable[Any]) -> None:
        by_group: dict[int, list[_Row]] = defaultdict(list)
        for row in map(_Row._make, result):
            by_group[row.group].append(row)
        for group, rows in by_group.items():
            if len(rows) > 1:
                latest = _latest(rows)
                rows = [row for row in rows if row.since == latest[row.observation].since]
            row = rows[0]
            if (
                len(rows) == 1
                and row.observation == row.statement == group
                and not (row.correction or row.other)
            ):
                self._held.pop(group, None)
                self._group_of[group] = _ALONE
                continue
            self._drop(members := {row.observation for row in rows})
            if len(rows) > _LONGEST:
                self._long.add(group)
            else:
                self._held[group] = pickle.dumps(list(map(tuple, rows)))
                for position in members:
                    self._group_of[position] = group


class EvidenceLoader:
    """The evidence as it stood at one revision of the view, by default the present. For one thread."""

    def __init__(
        self,
        projector: Projector,
        revision: int | None = None,
        cache: RowCache | None = None,
        fetch: Fetch | None = None,
    ) -> None:
        """`cache` and `fetch` spare the database. They must be at `revision` whenever the loader is used."""
        self.projector = projector
        self.revision = projector.revision() if revision is None else revision
        self.evidence = Evidence()
        self._log = projector.log
        self._cache, self._fetch = cache, fetch
        self._loaded: set[int] = set()
        self._stored_group: dict[int, int] = {}  # By statement: the name of its group in the view.

    def is_usable(self, revision: int) -> bool:
        return revision == self.revision and len(self._loaded) < _CAPACITY

    def renewed(self, revision: int) -> "EvidenceLoader":
        """This loader if it still holds and has room, or else an empty one."""
        return (
            self
            if self.is_usable(revision)
            else EvidenceLoader(self.projector, revision, self._cache, self._fetch)
        )

    @cached_property
    def timelines(self) -> Timelines:
        with self.projector.reading() as (connection, _):
            rated, configured = (self._setting(connection, body.type) for body in (Rated, Configured))
        trust = Trust(
            Rated.of(rated) if rated else Rated(fitted_at=0, learned={}, pinned={}),
            timedelta(seconds=Configured.of(configured).dispute_window) if configured else DISPUTE_WINDOW,
        )
        return Timelines(self.evidence, trust)

    @cached_property
    def judged_through(self) -> int:
        """No observation after this position has been judged."""
        with self.projector.reading() as (connection, _):
            return connection.execute(_LAST_PLACED, self._given()).scalar() or 0

    def beliefs(self, as_of: datetime | None = None, known_at: datetime | None = None) -> Beliefs:
        """The rules over what is loaded, now or later."""
        return Beliefs(self.timelines, known_at or now(), as_of)

    def load(self, positions: Iterable[int]) -> None:
        """Read these observations and all that the rules need to know about them."""
        wanted = set(positions) - self._loaded
        while wanted:
            if self._cache and self._fetch and (rows := self._cache.rows(wanted)) is not None:
                needed = self._take(wanted, rows, self._fetch)
            else:
                with self.projector.reading() as (connection, _):
                    rows = self._rows_around(connection, wanted)
                    unplaced = wanted - {row.observation for row in rows}
                    # A pending observation has no placement, but it may have been corrected.
                    rows += [
                        _Row(0, row.observation, None, 0, row.since, row.kind, row.other)
                        for row in self._select(connection, _ABOUT[corrections], unplaced)
                    ]
                    needed = self._take(
                        wanted, rows, self._fetch or partial(observations_at, self._log, connection)
                    )
            wanted = needed - self._loaded

    def place(self, position: int, statement: int, comparisons: Collection[Comparison]) -> None:
        """Take in a decision ahead of its commit."""
        self.judged_through = max(self.judged_through, position)
        self.timelines.place(position, statement, comparisons)

    def find(self, id: str) -> tuple[Beliefs, Observation, MemoryState]:
        """The observation that an id is named after, and the memory that holds it under present beliefs."""
        with self._log.database.read() as connection:
            (observation,) = find(self._log, connection, [id])
        self.load([observation.position])
        beliefs = self.beliefs()
        if (state := beliefs.state(observation.position)) is None:
            raise NotFound(f"{id} has been forgotten")
        return beliefs, observation, state

    def decisions_about(self, positions: Collection[int]) -> list[Event]:
        """The events that placed, linked or corrected these observations, in order."""
        with self.projector.reading() as (connection, _):
            since = {
                row.since for query in _ABOUT.values() for row in self._select(connection, query, positions)
            }
            found = self._log.at(connection, since)
        return [found[position] for position in sorted(found)]

    def placed_from(self, first: int, limit: int) -> list[int]:
        """The next observations, from a position on, that have ever been placed."""
        with self.projector.reading() as (connection, _):
            return list(connection.scalars(_PLACED_FROM.limit(limit), self._given(first=first)))

    def overruled(self) -> list[int]:
        """Every observation that has lost a resolution."""
        with self.projector.reading() as (connection, _):
            return list(connection.scalars(_CORRECTED.where(corrections.c.kind == OVERRULED), self._given()))

    def explain(self, id: str) -> explanation.Explanation:
        beliefs, _, state = self.find(id)
        decisions = self.decisions_about(explanation.concerned(beliefs, state))
        named = {each for event in decisions for _, some, _ in explanation.actions_in(event) for each in some}
        known = self.evidence.observations
        with self._log.database.read() as connection:
            known = known | observations_at(self._log, connection, named - known.keys())
        return explanation.explain(
            beliefs,
            state,
            decisions,
            {observation.position: observation.id for observation in known.values()},
        )

    def memories(self, statuses: Collection[Status] | None, after: int) -> Iterator[Memory]:
        """Every memory first observed after a position, in that order and in bounded memory."""
        head = self._log.read_head()
        loader = self
        for page in self._log.pages(after, events.c.type == OBSERVED, events.c.position <= head):
            loader = loader.renewed(self.revision)
            loader.load(event.position for event in page)
            beliefs = loader.beliefs()
            states = {event.position: beliefs.state(event.position) for event in page}
            firsts = {first_observation(state).position: state for state in set(states.values()) if state}
            for position in sorted(firsts):
                state = firsts[position]
                if states.get(position) is state and (not statuses or beliefs.status(state) in statuses):
                    yield beliefs.memory(state)

    def conflict_groups(self, *, contested: bool) -> Iterator[tuple[Beliefs, Timeline]]:
        """In bounded memory, the groups of several observations or, if `contested`, of several statements."""
        part = placements.c.statement if contested else placements.c.observation
        query = select(placements.c.question).distinct().order_by(placements.c.question)
        with self.projector.reading() as (connection, _):
            wanted = query.where(placements.c.namespace == self._log.namespace, part != placements.c.question)
            groups = connection.scalars(wanted).all()
        for chunk in chunks(groups, 500):
            loader = EvidenceLoader(self.projector, self.revision)
            loader.load(chunk)
            beliefs, listed = loader.beliefs(), set(chunk)
            for statement, *_ in list(loader.evidence.statements.values()):
                # The others were loaded only to back these, and have their own turn.
                if loader._stored_group[statement] in listed:
                    yield beliefs, loader.timelines.of(statement)

    def _rows_around(self, connection: Connection, positions: Collection[int]) -> list[_Row]:
        return list(map(_Row._make, self._select(connection, _ROWS_AROUND, positions)))

    def _take(self, wanted: set[int], rows: Sequence[_Row], fetch: Fetch) -> set[int]:
        """Add rows to the evidence. Returns the observations in other groups that they depend on."""
        evidence = self.evidence
        latest = _latest(rows)
        fresh = (wanted | {position for position, row in latest.items() if row.statement}) - self._loaded
        evidence.observations |= fetch(fresh)
        rows = [row for row in rows if row.observation in fresh]
        for row in sorted((row for row in rows if row.correction), key=lambda row: row.corrected_since):
            corrected = evidence.retracted if row.correction == RETRACTED else evidence.overruled
            corrected[row.observation] = (row.corrected_since, row.corrected_for)
        for position in sorted(fresh & latest.keys()):
            if statement := latest[position].statement:
                evidence.place(position, statement)
                self._stored_group[statement] = latest[position].group
        made = {
            (
                row.linked_since,
                Link(row.observation, row.other, row.relation, row.sure, row.span_start, row.span_end),
            )
            for row in rows
            if row.other and latest[row.observation].statement
        }
        for _, link in sorted(made):
            evidence.link(link)
        self._loaded |= fresh
        remaining = {row.corrected_for for row in rows if row.correction == RETRACTED and row.corrected_for}
        return remaining | {link.other for _, link in made if link.relation == "shorter"}

    def _select(
        self, connection: Connection, query: Select[*tuple[Any, ...]], positions: Collection[int]
    ) -> list[Any]:
        return [
            row
            for chunk in chunks(positions)
            for row in connection.execute(query, self._given(positions=chunk)).all()
        ]

    def _given(self, **values: object) -> dict[str, object]:
        return {"namespace": self._log.namespace, "revision": self.revision, **values}

    def _setting(self, connection: Connection, type: str) -> Event | None:
        position = connection.execute(_LAST_SETTING, self._given(type=type)).scalar() or 0
        return self._log.at(connection, [position]).get(position)


class PrefixLoader(EvidenceLoader):
    """The evidence as if no observation from `end` on had been judged. People's corrections still show."""

    def __init__(self, projector: Projector, revision: int, end: int) -> None:
        super().__init__(projector, revision)
        self.end = end
        self.judged_through = end - 1

    def _rows_around(self, connection: Connection, positions: Collection[int]) -> list[_Row]:
        rows = super()._rows_around(connection, [position for position in positions if position < self.end])
        # A later observation's decision may have linked two earlier ones.
        hidden = {row.since for row in rows if row.observation >= self.end}
        return [
            row._replace(other=None) if (row.other or 0) >= self.end or row.linked_since in hidden else row
            for row in rows
            if row.observation < self.end
        ]
