"""Applies each event to a view exactly once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, and_, bindparam, func, select

from accord.memory.db.schema import checkpoints, events, not_observed
from accord.memory.events import OBSERVED, SCHEMA_VERSIONS, Event
from accord.memory.log import PAGE, Log
from accord.memory.progress import announce

_CHECKPOINT = select(checkpoints.c.position, checkpoints.c.revision).where(
    checkpoints.c.namespace == bindparam("namespace"), checkpoints.c.name == bindparam("name")
)


class Checkpoint(NamedTuple):
    position: int = 0
    revision: int = 0


@dataclass(frozen=True)
class View:
    name: str
    tables: tuple[Table, ...]
    types: frozenset[str]
    apply: Callable[[Connection, str, Sequence[Event]], None]
    """Folds events into a namespace's rows. The result must not depend on how they are batched."""


def move_checkpoint(log: Log, connection: Connection, name: str, old: Checkpoint, new: Checkpoint) -> bool:
    """Compare and swap. The row then stays locked, so that only this transaction changes the view."""
    insert = log.database.backend.insert(checkpoints).values(
        namespace=log.namespace, name=name, **new._asdict()
    )
    swap = insert.on_conflict_do_update(
        index_elements=checkpoints.primary_key,
        set_=new._asdict(),
        where=checkpoints.c.position == old.position,
    )
    return connection.execute(swap.returning(checkpoints.c.name)).first() is not None


@cache
def _unread(types: frozenset[str]) -> Select[int, int]:
    """Of the events after a position, other than observations: the last, and how many concern a view."""
    # An unknown type counts too, so that an event from a newer version is refused and not passed over.
    concerns = and_(*(events.c.type != other for other in sorted(SCHEMA_VERSIONS.keys() - types)))
    return select(func.max(events.c.position), func.count().filter(concerns)).where(
        events.c.namespace == bindparam("namespace"), events.c.position > bindparam("after"), not_observed
    )


class Projector:
    def __init__(self, log: Log, view: View) -> None:
        self.log = log
        self.view = view
        self._only: tuple[ColumnElement[bool], ...] = () if OBSERVED in view.types else (not_observed,)
        self._checked = Checkpoint()
        """At this revision, the view lacks no event up to this position. It saves scanning them again."""

    def checkpoint(self, connection: Connection) -> Checkpoint:
        row = connection.execute(_CHECKPOINT, {"namespace": self.log.namespace, "name": self.view.name})
        return Checkpoint(*row.first() or ())

    def page(self, connection: Connection, after: int) -> list[Event]:
        return self.log.page(connection, after, *self._only)

    def lag(self, connection: Connection) -> int:
        """How many positions the view is behind, from the first unread event that concerns it."""
        unread = self._first_unread(connection, events.c.type.in_(self.view.types))
        return self.log.head(connection) - unread + 1 if unread else 0

    def catch_up(self) -> None:
        """Bring the view to the head, a page to a transaction. Writes nothing if it is there already."""
        with self.log.database.read() as connection:
            behind = self._first_unread(connection) is not None
        while behind:
            with self.log.locked() as connection:
                behind = self._step(connection)

    def catch_up_within(self, connection: Connection) -> Checkpoint:
        """Bring the view to the head in the caller's transaction, which holds the log's lock."""
        while self._step(connection):
            pass
        return self.checkpoint(connection)

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, Checkpoint]]:
        """A read-only snapshot in which the view lacks nothing, except observations after its checkpoint.

        Whoever appends any other event applies it in the same transaction. So a reader finds a view behind
        only during a rebuild, and then helps to finish that before it takes its snapshot.
        """
        while True:
            with self.log.database.read() as connection:
                checkpoint = self.checkpoint(connection)
                if self._is_level(connection, checkpoint):
                    yield connection, checkpoint
                    return
            self.catch_up()

    def revision(self) -> int:
        """The position of the last event that changed the view."""
        with self.reading() as (_, checkpoint):
            return checkpoint.revision

    def rebuild(self) -> None:
        """Drop the view and replay the log. Readers who come meanwhile help, and never see a part of it."""
        with self.log.locked() as connection:
            for table in self.view.tables:
                connection.execute(table.delete().where(table.c.namespace == self.log.namespace))
            move_checkpoint(self.log, connection, self.view.name, self.checkpoint(connection), Checkpoint())
        self.catch_up()

    def fold(self, connection: Connection, page: Sequence[Event]) -> None:
        """Apply the events of a page that concern the view. Stops at one that it cannot read."""
        for event in page:
            event.require_readable()
        if wanted := [event for event in page if event.type in self.view.types]:
            self.view.apply(connection, self.log.namespace, wanted)

    def _first_unread(self, connection: Connection, *only: ColumnElement[bool]) -> int | None:
        later = (
            events.c.namespace == self.log.namespace,
            events.c.position > self.checkpoint(connection).position,
        )
        query = select(events.c.position).where(*later, *self._only, *only)
        return connection.scalars(query.order_by(events.c.position).limit(1)).first()

    def _is_level(self, connection: Connection, checkpoint: Checkpoint) -> bool:
        checked = self._checked
        after = max(checkpoint.position, checked.position if checked.revision == checkpoint.revision else 0)
        given = {"namespace": self.log.namespace, "after": after}
        last, unread = connection.execute(_unread(self.view.types), given).one()
        if not unread:
            self._checked = Checkpoint(last or after, checkpoint.revision)
        return not unread

    def _step(self, connection: Connection) -> bool:
        """Apply one page, and say whether there may be more."""
        old = self.checkpoint(connection)
        page = self.page(connection, old.position)
        if not page:
            return False
        changes = [event.position for event in page if event.type in self.view.types]
        new = Checkpoint(page[-1].position, max(changes, default=old.revision))
        if not move_checkpoint(self.log, connection, self.view.name, old, new):
            return True
        self.fold(connection, page)
        more = len(page) == PAGE
        head = self.log.head(connection)
        announce(f"Replaying {self.view.name}", new.position if more else head, head)
        return more
