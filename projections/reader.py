"""The way into beliefs for everything that reads them."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

from accord.memory.decisions import Status
from accord.memory.log import Log
from accord.memory.observing import OBSERVED
from accord.memory.schema import events
from accord.projections.belief.beliefs import Beliefs, founder
from accord.projections.belief.ledger import Ledger, Loan
from accord.projections.belief.memories import Memory
from accord.projections.belief.view import BELIEFS
from accord.projections.projector import Projector


class Reader:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.projector = Projector(log, BELIEFS)
        self._ledger = Ledger(self.projector, 0)
        self._lock = threading.RLock()

    @contextmanager
    def beliefs(self, as_of: datetime | None = None, known_at: datetime | None = None) -> Iterator[Beliefs]:
        """What was true at `as_of`, by what the store knew at `known_at`. Both default to the present."""
        with self._lock:
            with self.projector.reading() as (connection, checkpoint):
                known = self.log.position_at(connection, known_at) if known_at else checkpoint.revision
            if known < checkpoint.revision:
                ledger = Ledger(self.projector, known)
            else:
                ledger = self._ledger = self._ledger.renewed(checkpoint.revision)
            yield Beliefs(ledger, as_of, known_at)

    @contextmanager
    def briefly(
        self, as_of: datetime | None, known_at: datetime | None, loan: Loan, held_through: int
    ) -> Iterator[Beliefs]:
        """`beliefs` for a caller that holds the log up to a position, and so can spare the database."""
        with self._lock:
            replica = loan.replica
            if not known_at and replica.checked_through < held_through:
                with self.projector.reading() as (connection, checkpoint):
                    replica.catch_up(self.projector, connection, checkpoint.revision)
                replica.checked_through = held_through
            # A later revision may be an erasure of something that the caller still holds.
            if known_at or replica.revision > held_through:
                with self.beliefs(as_of, known_at) as beliefs:
                    yield beliefs
                return
            ledger = self._ledger = self._ledger.renewed(replica.revision)
            ledger.loan = loan
            try:
                yield Beliefs(ledger, as_of)
            finally:
                ledger.loan = None

    def ledger(self) -> Ledger:
        """One of the caller's own, for work too long to keep other readers waiting."""
        return Ledger(self.projector, self.projector.catch_up().revision)

    def release(self) -> None:
        """Drop the evidence that is kept between readings."""
        self._ledger = Ledger(self.projector, 0)

    def memories(self, statuses: Collection[Status] | None, after: int = 0) -> Iterator[Memory]:
        """Every memory as it stood when the reading began, the first made first."""
        with self.projector.reading() as (connection, checkpoint):
            head = self.log.head(connection)
        ledger = Ledger(self.projector, checkpoint.revision)
        for page in self.log.pages(after, events.c.type == OBSERVED, events.c.position <= head):
            ledger = ledger.renewed(checkpoint.revision)
            ledger.load(event.position for event in page)
            beliefs = Beliefs(ledger)
            founders: dict[object, int] = {}
            for event in page:
                if (episode := beliefs.episode(event.position)) is None:
                    continue
                if episode not in founders:
                    founders[episode] = founder(episode).position
                if founders[episode] == event.position and (
                    not statuses or beliefs.status(episode) in statuses
                ):
                    yield beliefs.memory(episode)
