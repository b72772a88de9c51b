"""The cache of vectors, stored under the name of the model that made them."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select

from accord.memory.database import chunks
from accord.memory.errors import ModelError
from accord.memory.log import PAGE, Log
from accord.memory.observations import Observation
from accord.projections.models.encoder import Encoder
from accord.projections.models.network import Floats
from accord.projections.tables import vectors

Embeddings = dict[int, Floats | None]
"""By observation, one row for each window of its text, or None where the model failed."""


class Vectors:
    def __init__(self, log: Log, model: str) -> None:
        self.model = model
        self._log = log
        self._own = (vectors.c.namespace == log.namespace, vectors.c.model == model)

    def require_same_model(self, connection: Connection) -> None:
        """Vectors of two models cannot be compared, even if they have the same size."""
        for bound in (func.min, func.max):
            query = select(bound(vectors.c.model)).where(vectors.c.namespace == self._log.namespace)
            if (stored := connection.execute(query).scalar()) not in (None, self.model):
                raise ModelError(
                    f"this namespace was embedded with {stored}, not {self.model}; "
                    f"set ACCORD_EMBEDDING_MODEL={stored}"
                )

    def page(self, connection: Connection, after: int) -> Embeddings:
        return self._read(connection, vectors.c.observation > after)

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
        rows = [
            {
                "namespace": self._log.namespace,
                "model": self.model,
                "observation": position,
                "windows": 0 if matrix is None else len(matrix),
                "vector": None if matrix is None else matrix.astype("<f4").tobytes(),
            }
            for position, matrix in embeddings.items()
        ]
        self._log.database.upsert(connection, vectors, rows)

    def _read(self, connection: Connection, condition: ColumnElement[bool]) -> Embeddings:
        query = select(vectors.c.observation, vectors.c.windows, vectors.c.vector).where(
            *self._own, condition
        )
        return {
            position: None if vector is None else np.frombuffer(vector, "<f4").reshape(windows, -1)
            for position, windows, vector in connection.execute(
                query.order_by(vectors.c.observation).limit(PAGE)
            )
        }


def embed(encoder: Encoder, batch: Sequence[Observation], faults: dict[int, Exception]) -> Embeddings:
    """Embed what the model can. A text that makes it raise goes into `faults` and holds up no other."""
    texts = list(dict.fromkeys(seen.text for seen in batch))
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
    return {seen.position: matrices[seen.text] for seen in batch}


def checkpoint_name(model: str) -> str:
    return f"vectors of {model}"
