"""Stores vectors: for new observations at the start of a pass, or for all when the model changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import and_, exists, or_

from accord.consolidator.lease import ConsolidationLease
from accord.memory.db.database import chunks
from accord.memory.db.schema import events
from accord.memory.errors import ModelError, describe
from accord.memory.events import OBSERVED
from accord.memory.log import Log
from accord.memory.observations import Observation
from accord.memory.progress import announce
from accord.memory.records.tables import about_records, records
from accord.projections.models.encoder import Encoder
from accord.projections.read_model import ReadModel
from accord.projections.record_notes import notes_in
from accord.projections.views.vectors import VectorStore, embed, model_in_use

BATCH = 256


def batches(log: Log, after: int, task: str) -> Iterator[tuple[list[Observation], int]]:
    """Observations and current records from a position on, each batch with the position that it reaches."""
    head = log.read_head()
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


class Embedder:
    """The first stage of a pass. It has its own checkpoint, ahead of judging."""

    def __init__(self, model: ReadModel, lease: ConsolidationLease, faults: dict[int, Exception]) -> None:
        self._model = model
        self._log = model.log
        self._lease = lease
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
        self._encoder, through = self._model.model_in_use()
        self._vectors = VectorStore(self._log, self._encoder.name)
        return through

    def _store(self, batch: Sequence[Observation], through: int | None) -> bool:
        self._lease.raise_if_stopping()
        embeddings = embed(self._encoder, batch, self._faults)
        with self._lease.writing() as connection:
            model, done = model_in_use(self._log, connection)
            if model not in (None, self._encoder.name):
                return False
            self._vectors.store(connection, embeddings)
            if through is not None and (model or batch):
                self._vectors.put_to_use(connection, max(done, through))
        return True


@dataclass(frozen=True)
class Reembedded:
    model: str
    previous: str | None
    observations: int
    """How many this call embedded. An interrupted one keeps its progress."""


def reembed(log: Log, encoder: Encoder) -> Reembedded:
    """Write the new vectors beside those in use, change over in one transaction, then delete the old."""
    vectors, count = VectorStore(log, encoder.name), 0
    encoder.encode(["A model that does not load must change nothing."])
    with log.database.read() as connection:
        (previous, _), head = model_in_use(log, connection), log.head(connection)
    while (done := _change_over(log, vectors, head)) is not None:
        for batch, through in batches(log, done, "Re-embedding"):
            faults: dict[int, Exception] = {}
            embeddings = embed(encoder, batch, faults)
            for position, error in faults.items():
                raise ModelError(
                    f"{encoder.name} failed at position {position} ({describe(error)}); run it again"
                )
            with log.locked() as connection:
                if not vectors.drafted(connection):
                    raise ModelError("another re-embedding of this namespace took over; run it again")
                vectors.draft(connection, through)
                vectors.store(connection, embeddings)
            count += len(batch)
    while vectors.delete_some_unused():
        pass
    return Reembedded(encoder.name, previous, count)


def _change_over(log: Log, vectors: VectorStore, head: int) -> int | None:
    """Put the draft to use if it reaches `head` and as far as the old vectors. If not, return its end."""
    with log.locked() as connection:
        name, needed = model_in_use(log, connection)
        if name == vectors.model:
            return None
        drafted = vectors.draft(connection)
        if drafted < max(needed, head):
            return drafted
        vectors.put_to_use(connection, drafted)
        return None
