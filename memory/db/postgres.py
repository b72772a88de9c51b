"""The PostgreSQL backend."""

from collections.abc import Sequence
from contextlib import nullcontext
from operator import methodcaller
from typing import Any

from pydantic_core import to_json
from sqlalchemy import URL, create_engine

from accord.memory.db.backend import ENGINE_OPTIONS, LOCK_SECONDS, Backend, Entry

_BEGIN_WRITE = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '30s'"
)
_CALL = f"SELECT accord_append(%s, %s, %s, '{LOCK_SECONDS}s')"


def open_postgres(url: URL) -> Backend:
    from sqlalchemy.dialects.postgresql import insert

    defaults = {"connect_timeout": "10", "keepalives_idle": "30", "application_name": "accord"}
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
        # Nothing is prepared and every setting is LOCAL, so a transaction pooler may sit in between.
        connect_args={"prepare_threshold": None, "client_encoding": "utf8"},
        use_native_hstore=False,
        **ENGINE_OPTIONS,
    )
    return Backend(
        engine=engine,
        name=URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database
        ).render_as_string(),
        remedy="check the URL and that the server is running",
        begin_read_one=_listen,
        begin_read=methodcaller("execute", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
        begin_write=methodcaller("execute", _BEGIN_WRITE),
        begin_append=_listen,
        append=_append,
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


def _append(driver: Any, namespace: str, now: int, entries: Sequence[Entry]) -> tuple[int, int]:
    """One call of a function from the migrations, so that no round trip passes under the counter's lock."""
    given = (namespace, now, to_json(entries).decode())
    try:
        (answer,) = driver.execute(_CALL, given).fetchone()
    except driver.OperationalError as error:
        # Outside a transaction the server's own isolation level holds, and a stricter one fails in a race.
        if error.sqlstate != "40001":
            raise
        driver.execute(_BEGIN_WRITE)
        (answer,) = driver.execute(_CALL, given).fetchone()
    head, at = map(int, answer.split())
    return head, at
