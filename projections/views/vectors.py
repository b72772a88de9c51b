"""The cache of vectors, stored under the name of the model that made them."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, or_, select

from accord.memory.db.database import chunks
from accord.memory.db.schema import checkpoints
from accord.memory.log import PAGE, Log
from accord.memory.observations import Observation
from accord.projections.models.encoder import Encoder
from accord.projections.models.network import Floats
from accord.projections.views.tables import stored_models, vectors

Embeddings = dict[int, Floats | None]
"""By observation, one row for each window of its text, or None where the model failed."""

_STORED = "<f2"  # Half the room of a float, and a cosine moves by less than 0.0001.
# A checkpoint's name says which model is in use, and which is being prepared to replace it.
_IN_USE, _DRAFT = "vectors of ", "draft vectors of "
_CHECKPOINTS = select(checkpoints.c.name, checkpoints.c.position).where(
    checkpoints.c.namespace == bindparam("namespace")
)


def model_in_use(log: Log, connection: Connection) -> tuple[str | None, int]:
    """The namespace's embedding model, if it has one yet, and the position that its vectors reach."""
    return _model(log, connection, _IN_USE)


def _model(log: Log, connection: Connection, role: str) -> tuple[str | None, int]:
    rows = connection.execute(_CHECKPOINTS, {"namespace": log.namespace}).all()
    return next(
        ((name.removeprefix(role), through) for name, through in rows if name.startswith(role)), (None, 0)
    )


class VectorStore:
    def __init__(self, log: Log, model: str) -> None:
        self.model = model
        self._log = log
        self._own = (vectors.c.namespace == log.namespace, vectors.c.model == model)

    def page(self, connection: Connection, after: int, through: int) -> Embeddings:
        return self._read(connection, vectors.c.observation.between(after + 1, through))

    def at(self, connection: Connection, positions: Collection[int]) -> Embeddings:
        found: Embeddings = {}
        for chunk in chunks(positions, PAGE):
            found |= self._read(connection, vectors.c.observation.in_(chunk))
        return found

    def failed(self, connection: Connection) -> list[int]:
        return list(
            connection.scalars(select(vectors.c.observation).where(*self._own, vectors.c.vector.is_(None)))
        )

    def store(self, connection: Connection, embeddings: Mapping[int, Floats | None]) -> None:
        """The caller holds the log's lock. What was forgotten while the model ran gets no vector."""
        kept = self._log.unerased(connection, embeddings)
        rows = [
            {
                "namespace": self._log.namespace,
                "model": self.model,
                "observation": position,
                "windows": 0 if matrix is None else len(matrix),
                "vector": None if matrix is None else matrix.astype(_STORED).tobytes(),
            }
            for position, matrix in embeddings.items()
            if position in kept
        ]
        self._log.database.upsert(connection, vectors, rows)

    def put_to_use(self, connection: Connection, through: int) -> None:
        """Make this the namespace's model, embedded so far. The caller holds the log's lock."""
        if model_in_use(self._log, connection)[0] != self.model:
            self._drop_checkpoints(connection, _IN_USE, _DRAFT)
        self._set_checkpoint(connection, _IN_USE, through)

    def drafted(self, connection: Connection) -> bool:
        """Whether a re-embedding with this model has begun."""
        return _model(self._log, connection, _DRAFT)[0] == self.model

    def draft(self, connection: Connection, through: int = 0) -> int:
        """Begin or advance a re-embedding, and return how far it goes. The caller holds the log's lock."""
        name, done = _model(self._log, connection, _DRAFT)
        if name != self.model:
            self._drop_checkpoints(connection, _DRAFT)
            done = 0
        self._set_checkpoint(connection, _DRAFT, max(done, through))
        return max(done, through)

    def delete_some_unused(self) -> bool:
        """Delete a page of other models' vectors, so that no writer waits long. False if there are none."""
        log, in_namespace = self._log, vectors.c.namespace == self._log.namespace
        with log.locked() as connection:
            needed = {_model(log, connection, role)[0] for role in (_IN_USE, _DRAFT)}
            for model in set(stored_models(log, connection)) - needed:
                where = in_namespace, vectors.c.model == model
                page = select(vectors.c.observation).where(*where).limit(PAGE)
                connection.execute(vectors.delete().where(*where, vectors.c.observation.in_(page)))
                return True
        return False

    def _set_checkpoint(self, connection: Connection, role: str, through: int) -> None:
        key = {"namespace": self._log.namespace, "name": role + self.model}
        self._log.database.upsert(connection, checkpoints, [key | {"position": through, "revision": 0}])

    def _drop_checkpoints(self, connection: Connection, *roles: str) -> None:
        named = or_(*(checkpoints.c.name.startswith(role) for role in roles))
        connection.execute(checkpoints.delete().where(checkpoints.c.namespace == self._log.namespace, named))

    def _read(self, connection: Connection, condition: ColumnElement[bool]) -> Embeddings:
        query = select(vectors.c.observation, vectors.c.windows, vectors.c.vector).where(
            *self._own, condition
        )
        return {
            position: None if vector is None else np.frombuffer(vector, _STORED).reshape(windows, -1)
            for position, windows, vector in connection.execute(
                query.order_by(vectors.c.observation).limit(PAGE)
            )
        }


def embed(encoder: Encoder, batch: Sequence[Observation], faults: dict[int, Exception]) -> Embeddings:
    """Embed what the model can. A text that makes it raise goes into `faults` and holds up no other."""
    texts = list(dict.fromkeys(observation.text for observation in batch))
    try:
        matrices = dict(zip(texts, encoder.encode(texts), strict=True))
    except Exception as error:  # noqa: BLE001
        # If even this fails, the model is at fault and not the text.
        encoder.encode(["A plain sentence."])
        if len(batch) == 1:
            faults[batch[0].position] = error
            return {batch[0].position: None}
        half = len(batch) // 2
        return embed(encoder, batch[:half], faults) | embed(encoder, batch[half:], faults)
    # As they will be stored, so that a process which embeds ahead of a pass ranks like any other.
    return {observation.position: matrices[observation.text].astype(_STORED) for observation in batch}
