"""Transactions on either database. Driver errors become Accord's here and nowhere else."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Column, Connection, Table, literal_column, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, TimeoutError

from accord.memory.db import migrations
from accord.memory.db.backend import POOLED, Backend, Begin
from accord.memory.db.postgres import open_postgres
from accord.memory.db.schema import Micros
from accord.memory.db.sqlite import open_sqlite
from accord.memory.errors import DatabaseError, ErasureIncomplete, InvalidInput
from accord.memory.forks import gate

T = TypeVar("T")


class Database:
    def __init__(self, location: str, *, create: bool = True) -> None:
        self.backend = _open_backend(location, create=create)
        self.name = self.backend.name
        self._closed = False
        self._driver_error = self.backend.engine.dialect.loaded_dbapi.Error
        # The last connection stays in hand: going through the pool would slow every small write.
        self._spare: deque[Connection] = deque()
        gate.watch(self)
        try:
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one snapshot and blocks nobody."""
        return self._transaction(self.backend.begin_read)

    def read_one(self) -> AbstractContextManager[Connection]:
        """Like `read`, for a single statement, which needs no round trips around it."""
        return self._transaction(self.backend.begin_read_one)

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is on disk once the block ends, or else has changed nothing."""
        return self._transaction(self.backend.begin_write, writing=True)

    def autocommit_append(self) -> AbstractContextManager[Connection]:
        """Like `write`, for nothing but one call of the backend's `append`, which may commit by itself."""
        return self._transaction(self.backend.begin_append, writing=True)

    def clock(self, connection: Connection) -> datetime:
        """The database's time: the one clock that all processes share."""
        return connection.execute(select(literal_column(self.backend.clock, Micros))).scalar_one()

    def upsert(self, connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Insert rows, or set the given columns where the key exists."""
        if rows:
            insert = self.backend.insert(table)
            changes = {name: insert.excluded[name] for name in rows[0] if not table.c[name].primary_key}
            connection.execute(
                insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes), rows
            )

    def scrub(self, *, rewrite: bool) -> None:
        """Leave no old copy of erased content in the store's files."""
        with self._transaction(self.backend.begin_read_one, writing=True) as connection:
            if not self.backend.scrub(connection, rewrite):
                raise ErasureIncomplete(
                    f"the content is erased, but a reader of {self.name} keeps old copies in its files; "
                    "close that reader and forget again"
                )

    def disconnect(self) -> None:
        """Close the idle connections. The next transaction opens one again."""
        while spare := self._take_spare():
            spare.close()
        self.backend.engine.dispose()

    def close(self) -> None:
        self._closed = True
        self.disconnect()

    def _migrate(self, create: bool) -> None:
        with self.read() as connection:
            if migrations.is_up_to_date(connection, self.name, create=create):
                return
        # One transaction: processes that start together take turns, and a killed one leaves no half format.
        with self.write() as connection:
            connection.exec_driver_sql(self.backend.lock_schema)
            migrations.upgrade(connection)

    @contextmanager
    def _transaction(self, begin: Begin, writing: bool = False) -> Iterator[Connection]:
        if self._closed:
            raise DatabaseError(f"the store at {self.name} is closed; connect again")
        try:
            with gate, self.backend.write_turn() if writing else nullcontext():
                connection = self._begin(begin)
                try:
                    yield connection
                    driver_of(connection).commit()
                except BaseException as error:
                    self._abandon(connection, error)
                    raise
                if self._spare or self._closed:
                    connection.close()
                else:
                    self._spare.append(connection)
        except (DBAPIError, TimeoutError, self._driver_error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise DatabaseError(f"cannot use {self.name}: {cause}; {self.backend.remedy}") from error

    def _begin(self, begin: Begin, retries: int = POOLED) -> Connection:
        connection = self._take_spare() or self.backend.engine.connect()
        try:
            begin(driver_of(connection))
        except BaseException as error:
            # Idle connections may have died with their server. Nothing was written yet, so a retry is safe.
            if self._abandon(connection, error) and retries:
                return self._begin(begin, retries - 1)
            raise
        return connection

    def _take_spare(self) -> Connection | None:
        try:
            return self._spare.pop()
        except IndexError:
            return None

    def _abandon(self, connection: Connection, error: BaseException) -> bool:
        """Roll back, and say whether the connection had died."""
        dead = connection.invalidated or (
            isinstance(error, self._driver_error)
            and connection.dialect.is_disconnect(error, driver_of(connection), None)
        )
        # An interrupt may have come in the middle of an exchange with the server.
        if dead or not isinstance(error, Exception | GeneratorExit):
            connection.invalidate()
        connection.close()
        return dead


def driver_of(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


def chunks(items: Collection[T], size: int = 2000) -> Iterator[list[T]]:
    """Slices short enough for one statement's parameters."""
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))


def _open_backend(location: str, *, create: bool) -> Backend:
    scheme, separator, _ = location.partition("://")
    if not separator:
        return open_sqlite(Path(location).expanduser().absolute(), create)
    if scheme not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise InvalidInput(f"db cannot start with {scheme:.20}://; give a file's path or a postgresql:// URL")
    try:
        return open_postgres(make_url(location))
    except (ArgumentError, ValueError):
        raise InvalidInput("db is not a valid URL; write postgresql://user:password@host:5432/name") from None


def delete_where(
    connection: Connection, namespace: str, column: Column[Any], values: Collection[Any], *more: Any
) -> None:
    """Delete a namespace's rows that have one of these values in a column."""
    delete = column.table.delete().where(column.table.c.namespace == namespace, *more)
    for chunk in chunks(values):
        connection.execute(delete.where(column.in_(chunk)))
