"""All that differs between SQLite and PostgreSQL."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from accord.memory import appending
from accord.memory.appending import LOCK_SECONDS
from accord.memory.errors import DatabaseError, InvalidInput, NotFound

POOLED = 15
SCRUB_SECONDS = 5
Location = str | os.PathLike[str]

# Transactions are begun by hand, so that each can say what it needs in a single round trip.
_OPTIONS = {
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_size": 5,
    "max_overflow": POOLED - 5,
    "pool_timeout": LOCK_SECONDS,
}
Begin = Callable[[Any], object]
"""Readies a driver's connection. It raises if the connection has died."""


@dataclass(frozen=True, kw_only=True)
class Backend:
    engine: Engine
    name: str
    """The location as messages may show it, with no password."""
    remedy: str
    begin_glance: Begin
    begin_read: Begin
    begin_write: Begin
    begin_append: Begin
    """For a write that is one call of `append`."""
    append: appending.Append
    lock_schema: str
    clock: str
    """SQL for the database's time in microseconds, at this moment and not at the transaction's start."""
    blank: str
    """SQL for what takes the place of an erased payload's `body`."""
    scrub: Callable[[Connection, bool], bool]
    """Clears old copies out of the files, after a rewrite if asked. False if a reader is in the way."""
    insert: Callable[..., Any]
    """The dialect's `insert`, which knows ON CONFLICT."""
    write_turn: Callable[[], AbstractContextManager[Any]]


def locate(db: Location | None) -> str:
    """Where the store is: `db`, else ACCORD_DB, else a file in the user's data folder."""
    if db is None:
        default = os.environ.get("ACCORD_DB")
        return default or str(user_data_path("accord", appauthor=False, ensure_exists=True) / "accord.db")
    if not isinstance(db, str | os.PathLike) or os.fspath(db) in ("", ":memory:") or "\0" in os.fspath(db):
        raise InvalidInput("db must be a file's path or a postgresql:// URL")
    return os.fspath(db)


def open_backend(location: str, *, create: bool) -> Backend:
    scheme, separator, _ = location.partition("://")
    if not separator:
        return _sqlite(Path(location).expanduser().absolute(), create)
    if scheme not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise InvalidInput(f"db cannot start with {scheme:.20}://; give a file's path or a postgresql:// URL")
    try:
        return _postgresql(make_url(location))
    except (ArgumentError, ValueError):
        raise InvalidInput("db is not a valid URL; write postgresql://user:password@host:5432/name") from None


def _sqlite(path: Path, create: bool) -> Backend:
    # Python's own SQLite may be old enough to corrupt a file that several processes write.
    from pysqlite3 import dbapi2
    from sqlalchemy.dialects.sqlite import insert

    if not create and not path.exists():
        raise NotFound(f"there is no store at {path}; check the path, or observe something to create it")
    try:
        with suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)
    except OSError as error:
        raise DatabaseError(f"cannot create {path}: {error.strerror}; choose a writable folder") from None

    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, module=dbapi2, connect_args={"timeout": LOCK_SECONDS}, **_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode=WAL").close()
                break
            except dbapi2.OperationalError as error:
                # Processes that switch a new file to WAL together are refused without the usual wait.
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.executescript("PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA secure_delete=ON")

    # Threads queue here, which is fairer and quicker than SQLite's sleeping and retrying.
    turn = threading.Lock()
    return Backend(
        engine=engine,
        name=str(path),
        remedy="check that it is an Accord store, that you may write it and that its disk has room",
        begin_glance=lambda _: None,
        begin_read=methodcaller("execute", "BEGIN"),
        begin_write=methodcaller("execute", "BEGIN IMMEDIATE"),
        begin_append=methodcaller("execute", "BEGIN IMMEDIATE"),
        append=appending.on_sqlite,
        lock_schema="SELECT 1",
        clock="CAST(unixepoch('subsec') * 1000000 AS INTEGER)",
        # Overwritten in place. Deleting would move rows, and leave copies that secure_delete misses.
        blank="printf('%*s', octet_length(body), '')",
        scrub=_scrub_sqlite,
        insert=insert,
        write_turn=lambda: turn,
    )


def _scrub_sqlite(connection: Connection, rewrite: bool) -> bool:
    if rewrite:
        connection.exec_driver_sql("VACUUM")
    # Writers wait while the checkpoint does, so it tries briefly and often.
    connection.exec_driver_sql("PRAGMA busy_timeout=200")
    try:
        deadline = time.monotonic() + SCRUB_SECONDS
        while busy := connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
            if time.monotonic() > deadline:
                break
            time.sleep(0.05)
        return not busy
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={LOCK_SECONDS * 1000}")


def _postgresql(url: URL) -> Backend:
    from sqlalchemy.dialects.postgresql import insert

    defaults = {"connect_timeout": "10", "keepalives_idle": "30", "application_name": "accord"}
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
        # Nothing is prepared and every setting is LOCAL, so a transaction pooler may sit in between.
        connect_args={"prepare_threshold": None, "client_encoding": "utf8"},
        use_native_hstore=False,
        **_OPTIONS,
    )
    return Backend(
        engine=engine,
        name=URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database
        ).render_as_string(),
        remedy="check the URL and that the server is running",
        begin_glance=_listen,
        begin_read=methodcaller("execute", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
        begin_write=methodcaller("execute", appending.BEGIN_ON_POSTGRESQL),
        begin_append=_listen,
        append=appending.on_postgresql,
        lock_schema="SELECT pg_advisory_xact_lock(hashtext('accord schema'))",
        clock="CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
        blank="''",
        # The files are the server's, and its vacuum clears them.
        scrub=lambda *_: True,
        insert=insert,
        write_turn=nullcontext,
    )


def _listen(driver: Any) -> None:
    """Notices a closed connection without a round trip. A server says why before it hangs up, hence twice."""
    driver.pgconn.consume_input()
    driver.pgconn.consume_input()
