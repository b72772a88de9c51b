"""Applies each event to a view exactly once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, bindparam, select

from accord.memory.events import Event
from accord.memory.log import PAGE, Log
from accord.memory.progress import announce
from accord.memory.schema import events, not_observed
from accord.projections.tables import checkpoints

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


def read_checkpoint(log: Log, connection: Connection, name: str) -> Checkpoint:
    row = connection.execute(_CHECKPOINT, {"namespace": log.namespace, "name": name}).first()
    return Checkpoint(*row or ())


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


class Projector:
    def __init__(self, log: Log, view: View) -> None:
        self.log = log
        self.view = view
        self._only: tuple[ColumnElement[bool], ...] = () if "observed" in view.types else (not_observed,)
        self._next = (
            select(events.c.position)
            .where(events.c.namespace == log.namespace, events.c.position > bindparam("after"), *self._only)
            .order_by(events.c.position)
            .limit(1)
        )

    def checkpoint(self, connection: Connection) -> Checkpoint:
        return read_checkpoint(self.log, connection, self.view.name)

    def page(self, connection: Connection, after: int) -> list[Event]:
        return self.log.page(connection, after, *self._only)

    def lag(self, connection: Connection) -> int:
        """How many positions the view is behind, from the first event that it has yet to read."""
        unread = connection.execute(self._next, {"after": self.checkpoint(connection).position}).scalar()
        return self.log.head(connection) - unread + 1 if unread else 0

    def catch_up(self) -> Checkpoint:
        """Bring the view to the head, a page to a transaction. Writes nothing if it is there already."""
        with self.reading() as (_, checkpoint):
            return checkpoint

    def catch_up_within(self, connection: Connection) -> Checkpoint:
        """Bring the view to the head in the caller's transaction, which holds the log's lock."""
        while self._step(connection):
            pass
        return self.checkpoint(connection)

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, Checkpoint]]:
        """A snapshot in which the view has every event that concerns it."""
        while True:
            with self.log.database.read() as connection:
                checkpoint = self.checkpoint(connection)
                if connection.execute(self._next, {"after": checkpoint.position}).first() is None:
                    yield connection, checkpoint
                    return
            with self.log.database.write() as connection:
                # Writers wait for the last page, or busy ones could keep a reader behind for good.
                self.log.lock(connection)
                if not self._step(connection):
                    yield connection, self.checkpoint(connection)
                    return

    def rebuild(self) -> None:
        """Drop the view and replay the log. Readers who come meanwhile help, and never see a part of it."""
        with self.log.database.write() as connection:
            self.log.lock(connection)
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
