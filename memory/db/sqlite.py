"""The SQLite backend."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from operator import methodcaller
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event

from accord.memory.db.backend import ENGINE_OPTIONS, LOCK_SECONDS, Backend, Entry
from accord.memory.errors import DatabaseError, NotFound

SCRUB_SECONDS = 5

_ADVANCE = """
INSERT INTO accord_heads VALUES (?, ?, ?) ON CONFLICT DO UPDATE
SET position = position + excluded.position, recorded_at = max(recorded_at, excluded.recorded_at)
RETURNING position, recorded_at
"""
_ENVELOPE = "INSERT INTO accord_events VALUES (?, ?, ?, ?, ?, coalesce(?, ?9), coalesce(?7, ?9), ?8)"


def open_sqlite(path: Path, create: bool) -> Backend:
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
    engine = create_engine(url, module=dbapi2, connect_args={"timeout": LOCK_SECONDS}, **ENGINE_OPTIONS)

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
        begin_read_one=lambda _: None,
        begin_read=methodcaller("execute", "BEGIN"),
        begin_write=methodcaller("execute", "BEGIN IMMEDIATE"),
        begin_append=methodcaller("execute", "BEGIN IMMEDIATE"),
        append=_append,
        lock_schema="SELECT 1",
        clock="CAST(unixepoch('subsec') * 1000000 AS INTEGER)",
        # Overwritten in place. Deleting would move rows, and leave copies that secure_delete misses.
        blank="printf('%*s', octet_length(body), '')",
        scrub=_scrub,
        insert=insert,
        write_turn=lambda: turn,
    )


def _scrub(connection: Connection, rewrite: bool) -> bool:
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


def _append(driver: Any, namespace: str, now: int, entries: Sequence[Entry]) -> tuple[int, int]:
    cursor = driver.execute(_ADVANCE, (namespace, len(entries), now))
    [(head, at)] = cursor
    envelopes, payloads = [], []
    for position, entry in enumerate(entries, head - len(entries) + 1):
        envelopes.append((namespace, position, *entry[:-1], at))
        payloads.append((namespace, position, entry.body))
    cursor.executemany(_ENVELOPE, envelopes)
    cursor.executemany("INSERT INTO accord_payloads VALUES (?, ?, ?)", payloads)
    return head, at
