"""Checks the log, and compares each view with a replay of it."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, select

from accord.memory.db.database import Database
from accord.memory.errors import IncompatibleStore
from accord.memory.events import Forgotten
from accord.memory.log import PAGE, Log
from accord.memory.observe import observations_in
from accord.memory.progress import announce
from accord.projections.projector import Projector, View


@dataclass(frozen=True)
class Verification:
    """True if nothing is wrong."""

    ok: bool
    events: int
    problems: list[str]

    def __bool__(self) -> bool:
        return self.ok


def verify(log: Log, views: Sequence[View]) -> Verification:
    head = log.read_head()
    problems: list[str] = []
    try:
        problems += _check_log(log, head)
        for view in views:
            problems += _check_view(Projector(log, view))
    except IncompatibleStore as error:
        problems.append(str(error))
    return Verification(not problems, head, problems)


def _check_log(log: Log, head: int) -> Iterator[str]:
    last = 0
    blank: set[int] = set()
    # To the present end, where the event that accounts for a payload erased meanwhile will be.
    for page in log.pages(0):
        for event in page:
            event.require_readable()
            if event.position != last + 1:
                yield f"events {last + 1} to {event.position - 1} are missing; restore from a backup"
            if event.payload is None:
                blank.add(event.position)
            elif event.type == Forgotten.type:
                blank.difference_update(Forgotten.of(event).positions)
            last = event.position
        observations_in(page)
        announce("Checking the log", min(last, head), head)
    if blank:
        yield f"{len(blank)} event(s), from {min(blank)} on, have lost their payload; restore from a backup"
    if last < head:
        yield f"events {last + 1} to {head} are missing; restore from a backup"


def _check_view(live: Projector) -> Iterator[str]:
    log, view = live.log, live.view
    live.catch_up()
    with live.reading() as (connection, checkpoint):
        found = {table: _digest(connection, table, log.namespace) for table in view.tables}
    with TemporaryDirectory() as folder, closing(Database(str(Path(folder, "replay.db")))) as scratch:
        position = 0
        while position < checkpoint.position:
            with log.database.read() as connection:
                page = live.page(connection, position)
            page = [event for event in page if event.position <= checkpoint.position]
            with scratch.write() as connection:
                live.fold(connection, page)
            position = page[-1].position if len(page) == PAGE else checkpoint.position
            announce(f"Comparing {view.name}", position, checkpoint.position)
        with scratch.read() as connection:
            replayed = {table: _digest(connection, table, log.namespace) for table in view.tables}
    for table in view.tables:
        if found[table] != replayed[table]:
            yield f"{table.name} differs from a replay of the log; rebuild it"


def _digest(connection: Connection, table: Table, namespace: str) -> int:
    """A sum of hashes, so that neither the order of rows nor their number is a concern."""
    query = select(table).where(table.c.namespace == namespace)
    rows = connection.execute(query)
    return sum(
        int.from_bytes(hashlib.blake2b(repr(tuple(row)).encode(), digest_size=16).digest()) for row in rows
    )
