"""Tables that are derived from the log."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from accord.memory.log import Log
from accord.projections.projector import Projector
from accord.projections.views.backlog import BACKLOG
from accord.projections.views.beliefs import BELIEFS
from accord.projections.views.counts import COUNTS
from accord.projections.views.judges import JUDGES
from accord.projections.views.records import RECORDS

VIEWS = (BELIEFS, BACKLOG, COUNTS, JUDGES, RECORDS)


@contextmanager
def changing_views(log: Log, event_type: str) -> Iterator[Connection]:
    """A transaction under the log's lock that starts and ends with an event type's views at the head."""
    projectors = [Projector(log, view) for view in VIEWS if event_type in view.types]
    for projector in projectors:
        projector.catch_up()  # A page at a time, so that little is left to do while writers wait.
    with log.locked() as connection:
        for projector in projectors:
            projector.catch_up_within(connection)
        yield connection
        for projector in projectors:
            projector.catch_up_within(connection)
