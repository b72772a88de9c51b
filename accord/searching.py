"""The methods of a store that look up an entity and change the embedding model."""

from typing import TYPE_CHECKING

from accord.memory.inputs import Input, Name, Text, checked
from accord.parts import Wired
from accord.projections.entities import Entity

if TYPE_CHECKING:
    from accord.consolidator.reembedding import Reembedded


class _Lookup(Input):
    name: Name


class _Reembed(Input):
    model: Text | None = None


class Searching(Wired):
    def entity(self, name: str) -> Entity:
        """What is believed about a name or identifier, its open disputes and its neighbours."""
        return self._parts.recall().entity(checked(_Lookup, {"name": name}).name)

    def reembed(self, model: str | None = None) -> "Reembedded":
        """Change to another embedding model, by default ACCORD_EMBEDDING_MODEL. Recall keeps answering."""
        from accord.consolidator.reembedding import reembed
        from accord.projections.models.encoder import load_encoder

        return reembed(self._parts.log, load_encoder(checked(_Reembed, {"model": model}).model))
