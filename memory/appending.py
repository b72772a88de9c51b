"""The append, as each database does it quickest. It is the busiest path, so it talks to the driver.

The counter's row stays locked until commit, so positions are gapless and in commit order. Its time never goes
back, whatever the writers' clocks say. Times are in microseconds.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

LOCK_SECONDS = 60
BEGIN_ON_POSTGRESQL = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '30s'"
)


class Entry(NamedTuple):
    """An event without its position. A time that is None becomes the counter's."""

    type: str
    schema_version: int
    agent: str
    observed_at: int | None
    recorded_at: int | None
    key: str | None
    body: str


Append = Callable[[Any, str, int, Sequence[Entry]], tuple[int, int]]
"""From a driver's connection, a namespace, the time and entries, to the counter's new position and time."""

_ADVANCE = """
INSERT INTO accord_heads VALUES (?, ?, ?) ON CONFLICT DO UPDATE
SET position = position + excluded.position, recorded_at = max(recorded_at, excluded.recorded_at)
RETURNING position, recorded_at
"""
_CALL = f"SELECT accord_append(%s, %s, %s, '{LOCK_SECONDS}s')"
_ENVELOPE = "INSERT INTO accord_events VALUES (?, ?, ?, ?, ?, coalesce(?, ?9), coalesce(?7, ?9), ?8)"


def on_sqlite(driver: Any, namespace: str, now: int, entries: Sequence[Entry]) -> tuple[int, int]:
    cursor = driver.execute(_ADVANCE, (namespace, len(entries), now))
    [(head, at)] = cursor
    envelopes, payloads = [], []
    for position, entry in enumerate(entries, head - len(entries) + 1):
        envelopes.append((namespace, position, *entry[:-1], at))
        payloads.append((namespace, position, entry.body))
    cursor.executemany(_ENVELOPE, envelopes)
    cursor.executemany("INSERT INTO accord_payloads VALUES (?, ?, ?)", payloads)
    return head, at


def on_postgresql(driver: Any, namespace: str, now: int, entries: Sequence[Entry]) -> tuple[int, int]:
    """One call of a function from the migrations, so that no round trip passes under the counter's lock."""
    given = (namespace, now, to_json(entries).decode())
    try:
        (answer,) = driver.execute(_CALL, given).fetchone()
    except driver.OperationalError as error:
        # Outside a transaction the server's own isolation level holds, and a stricter one fails in a race.
        if error.sqlstate != "40001":
            raise
        driver.execute(BEGIN_ON_POSTGRESQL)
        (answer,) = driver.execute(_CALL, given).fetchone()
    head, at = map(int, answer.split())
    return head, at
