"""Changing a namespace's embedding model in place."""

from dataclasses import dataclass

from sqlalchemy import Connection

from accord.consolidator.embedding import batches
from accord.memory.errors import ModelError, describe
from accord.memory.log import Log
from accord.projections.models.encoder import Encoder
from accord.projections.vectors import Vectors, embed, model_in_use


@dataclass(frozen=True)
class Reembedded:
    model: str
    previous: str | None
    observations: int
    """How many this call embedded. An interrupted one keeps its progress."""


def reembed(log: Log, encoder: Encoder) -> Reembedded:
    """Write the new vectors beside those in use, change over in one transaction, then delete the old."""
    vectors, count = Vectors(log, encoder.name), 0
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
            with log.database.write() as connection:
                _require_draft(log, connection, vectors, through)
                vectors.store(connection, embeddings)
            count += len(batch)
    while vectors.delete_some_unused():
        pass
    return Reembedded(encoder.name, previous, count)


def _change_over(log: Log, vectors: Vectors, head: int) -> int | None:
    """Put the draft to use if it reaches `head` and as far as the old vectors. If not, return its end."""
    with log.database.write() as connection:
        log.lock(connection)
        name, needed = model_in_use(log, connection)
        if name == vectors.model:
            return None
        drafted = vectors.draft(connection)
        if drafted < max(needed, head):
            return drafted
        vectors.put_to_use(connection, drafted)
        return None


def _require_draft(log: Log, connection: Connection, vectors: Vectors, through: int) -> None:
    log.lock(connection)
    if not vectors.drafted(connection):
        raise ModelError(
            "another re-embedding of this namespace took over; run it again to take over from that"
        )
    vectors.draft(connection, through)
