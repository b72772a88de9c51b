"""Transactions on either database. Driver errors become Accord's here and nowhere else."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, literal_column, select
from sqlalchemy.exc import DBAPIError, TimeoutError

from accord.memory import migrations
from accord.memory.engines import open_backend
from accord.memory.errors import DatabaseError, ErasureIncomplete
from accord.memory.forks import gate
from accord.memory.schema import Micros

T = TypeVar("T")


class Database:
    def __init__(self, location: str, *, create: bool = True) -> None:
        self.backend = open_backend(location, create=create)
        self.name = self.backend.name
        self._closed = False
        self._driver_error = self.backend.engine.dialect.loaded_dbapi.Error
        try:
            migrations.bring_up_to_date(self, create=create)
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one snapshot and blocks nobody."""
        return self._transaction(self.backend.begin_read)

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is on disk once the block ends, or else has changed nothing."""
        return self._transaction(self.backend.begin_write, writing=True)

    def clock(self, connection: Connection) -> datetime:
        """The database's time: the one clock that all processes share."""
        return connection.execute(select(literal_column(self.backend.clock, Micros))).scalar_one()

    def add_rows(self, connection: Connection, table: Table, rows: Sequence[Sequence[object]]) -> None:
        """For the busiest paths: rows as the driver takes them, in the order of the table's columns."""
        if rows:
            with closing(connection.connection.cursor()) as cursor:
                self.backend.add_rows(cursor, table.name, rows)

    def compiled(self, statement: Any) -> Callable[..., Any]:
        """A function that runs a statement of one row, without SQLAlchemy's work on each call."""
        compiled = statement.compile(self.backend.engine)
        sql, order = str(compiled), compiled.positiontup

        def run(connection: Connection, **values: object) -> Any:
            with closing(connection.connection.cursor()) as cursor:
                cursor.execute(sql, [values[name] for name in order] if order else values)
                return cursor.fetchone()

        return run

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
        with self._transaction("SELECT 1", writing=True) as connection:
            if not self.backend.scrub(connection, rewrite):
                raise ErasureIncomplete(
                    f"the content is erased, but a reader of {self.name} keeps old copies in its files; "
                    "close that reader and forget again"
                )

    def close(self) -> None:
        self._closed = True
        self.backend.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str, writing: bool = False) -> Iterator[Connection]:
        if self._closed:
            raise DatabaseError(f"the store at {self.name} is closed; connect again")
        try:
            with (
                gate.busy(self.backend.engine),
                self.backend.write_turn() if writing else nullcontext(),
                self._begin(begin) as connection,
            ):
                yield connection
                connection.commit()
        except (DBAPIError, TimeoutError, self._driver_error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise DatabaseError(f"cannot use {self.name}: {cause}; {self.backend.remedy}") from error

    def _begin(self, statement: str, retry: bool = True) -> Connection:
        connection = self.backend.engine.connect()
        try:
            connection.exec_driver_sql(statement)
        except BaseException as error:
            connection.close()
            # A pooled connection may have died with its server. Nothing was sent yet, so a retry is safe.
            if retry and isinstance(error, DBAPIError) and error.connection_invalidated:
                return self._begin(statement, retry=False)
            raise
        return connection


def chunks(items: Collection[T], size: int = 2000) -> Iterator[list[T]]:
    """Slices short enough for one statement's parameters."""
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))
