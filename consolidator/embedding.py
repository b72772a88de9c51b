"""The first stage of a pass: vectors for what is new. It has its own checkpoint, ahead of judging."""

from collections.abc import Iterator, Sequence

from sqlalchemy import and_, exists, or_

from accord.consolidator.tenure import Tenure
from accord.memory.database import chunks
from accord.memory.log import Log
from accord.memory.observations import Observation
from accord.memory.observing import OBSERVED
from accord.memory.progress import announce
from accord.memory.records.tables import about_records, records
from accord.memory.schema import events
from accord.projections.follower import Follower
from accord.projections.record_notes import notes_in
from accord.projections.vectors import Vectors, embed, model_in_use

BATCH = 256


def batches(log: Log, after: int, task: str) -> Iterator[tuple[list[Observation], int]]:
    """Observations and current records from a position on, each batch with the position that it reaches."""
    with log.database.read() as connection:
        head = log.head(connection)
    done = after
    is_current = exists().where(records.c.namespace == log.namespace, records.c.position == events.c.position)
    wanted = or_(events.c.type == OBSERVED, and_(about_records, is_current))
    for page in log.pages(after, wanted, events.c.position <= head):
        for batch in chunks(page, BATCH):
            announce(task, done - after, head - after)
            done = batch[-1].position
            yield notes_in(batch)[0], done
    if done > after:
        announce(task, head - after, head - after)
    if done < head:
        yield [], head


class Embedding:
    def __init__(self, follower: Follower, tenure: Tenure, faults: dict[int, Exception]) -> None:
        self._follower = follower
        self._log = follower.log
        self._tenure = tenure
        self._faults = faults

    def retry_failed(self) -> None:
        self._follow_model()
        with self._log.database.read() as connection:
            failed = self._log.at(connection, self._vectors.failed(connection))
        for batch in chunks(notes_in(list(failed.values()))[0], BATCH):
            self._store(batch, None)

    def catch_up(self) -> None:
        # A re-embedding may change the model at any moment, and the work then resumes from its checkpoint.
        while not all(self._store(*batch) for batch in batches(self._log, self._follow_model(), "Embedding")):
            pass

    def _follow_model(self) -> int:
        with self._follower.lock, self._log.database.read() as connection:
            through = self._follower.follow_model(connection)
            self._encoder = self._follower.encoder
        self._vectors = Vectors(self._log, self._encoder.name)
        return through

    def _store(self, batch: Sequence[Observation], through: int | None) -> bool:
        self._tenure.go_on()
        embeddings = embed(self._encoder, batch, self._faults)
        with self._tenure.writing() as connection:
            model, done = model_in_use(self._log, connection)
            if model not in (None, self._encoder.name):
                return False
            self._vectors.store(connection, embeddings)
            if through is not None and (model or batch):
                self._vectors.put_to_use(connection, max(done, through))
        return True
