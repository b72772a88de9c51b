"""The first stage of a pass: vectors for what is new. It has its own checkpoint, ahead of judging."""

from collections.abc import Sequence

from accord.consolidator.tenure import Tenure
from accord.memory.database import chunks
from accord.memory.observations import Observation
from accord.memory.observing import OBSERVED, observations_at, observations_in
from accord.memory.progress import announce
from accord.memory.schema import events
from accord.projections.follower import Follower
from accord.projections.projector import Checkpoint, move_checkpoint, read_checkpoint
from accord.projections.vectors import checkpoint_name, embed

BATCH = 256


class Embedding:
    def __init__(self, follower: Follower, tenure: Tenure, faults: dict[int, Exception]) -> None:
        self._log = follower.log
        self._encoder = follower.encoder
        self._vectors = follower.vectors
        self._tenure = tenure
        self._faults = faults
        self._name = checkpoint_name(self._vectors.model)

    def retry_failed(self) -> None:
        with self._log.database.read() as connection:
            self._vectors.require_same_model(connection)
            failed = observations_at(self._log, connection, self._vectors.failed(connection))
        for batch in chunks(failed.values(), BATCH):
            self._store(batch, None)

    def catch_up(self) -> None:
        with self._log.database.read() as connection:
            start, head = (
                read_checkpoint(self._log, connection, self._name).position,
                self._log.head(connection),
            )
        done = start
        for page in self._log.pages(start, events.c.type == OBSERVED, events.c.position <= head):
            for batch in chunks(page, BATCH):
                announce("Embedding", done - start, head - start)
                done = batch[-1].position
                self._store(observations_in(batch), done)
        if done < head:
            self._store([], head)
        if done > start:
            announce("Embedding", head - start, head - start)

    def _store(self, batch: Sequence[Observation], through: int | None) -> None:
        self._tenure.go_on()
        embeddings = embed(self._encoder, batch, self._faults)
        with self._tenure.writing() as connection:
            self._vectors.store(connection, embeddings)
            if through is not None:
                old = read_checkpoint(self._log, connection, self._name)
                move_checkpoint(self._log, connection, self._name, old, Checkpoint(through, through))
