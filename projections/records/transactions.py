"""Transactions in which the records' view is level with the log."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Text, bindparam, func, literal_column, select

from accord.memory.events import Draft, Event
from accord.memory.log import Log
from accord.memory.records.state import State
from accord.memory.records.tables import concerns_records
from accord.memory.schema import Micros, events
from accord.projections.projector import Projector
from accord.projections.records.view import RECORDS
from accord.projections.tables import checkpoints

_NAMESPACE = bindparam("namespace", type_=Text)
_LAST_EVENT = select(events.c.position).where(events.c.namespace == _NAMESPACE, concerns_records)
_LAST_EVENT = _LAST_EVENT.order_by(events.c.position.desc()).limit(1)
_APPLIED = select(checkpoints.c.position).where(
    checkpoints.c.namespace == _NAMESPACE, checkpoints.c.name == RECORDS.name
)


class Transactions:
    """Each append changes the view too, so it is behind only after a rebuild, an import or a forget.

    Other events are never read here: however many there are, a record costs the same.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._projector = Projector(log, RECORDS)
        insert = log.database.backend.insert(checkpoints)
        moved = {name: insert.excluded[name] for name in ("position", "revision")}
        self._move = insert.on_conflict_do_update(index_elements=checkpoints.primary_key, set_=moved)
        applied, last = (func.coalesce(query.scalar_subquery(), 0) for query in (_APPLIED, _LAST_EVENT))
        self._level = select(applied >= last, literal_column(log.database.backend.clock, Micros))

    @contextmanager
    def reading(self) -> Iterator[State]:
        with self._log.database.read() as connection:
            if state := self._state(connection):
                yield state
                return
        with self._projector.reading() as (connection, _):
            yield State(self._log, connection, self._log.database.clock(connection))

    @contextmanager
    def writing(self) -> Iterator[State]:
        """The namespace's other writers wait until it ends."""
        while True:
            with self._log.database.write() as connection:
                self._log.lock(connection)
                if state := self._state(connection):
                    yield state
                    return
            self._projector.catch_up()

    def append(self, state: State, draft: Draft) -> Event:
        connection = state.connection
        (event,) = self._log.append(connection, [draft])
        # No compare-and-swap: the view was level when the log's lock was taken.
        at = {"position": event.position, "revision": event.position}
        connection.execute(self._move, {"namespace": self._log.namespace, "name": RECORDS.name, **at})
        self._projector.fold(connection, [event])
        return event

    def _state(self, connection: Connection) -> State | None:
        level, now = connection.execute(self._level, {"namespace": self._log.namespace}).one()
        return State(self._log, connection, now) if level else None
