"""What each database has to supply.

The append is the busiest path, so it talks to the driver. The counter's row stays locked until commit, so
positions are gapless and in commit order. Its time, in microseconds, never goes back.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine

LOCK_SECONDS = 60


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


POOLED = 15

# Transactions are begun by hand, so that each can say what it needs in a single round trip.
ENGINE_OPTIONS = {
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
    begin_read_one: Begin
    begin_read: Begin
    begin_write: Begin
    begin_append: Begin
    """For a write that is one call of `append`."""
    append: Append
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
