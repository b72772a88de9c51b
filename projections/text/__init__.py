"""Text analysis without a model. Everything here takes time linear in the text."""

from accord.projections.text.claims import claim_key
from accord.projections.text.names import entities
from accord.projections.text.normal import normalise
from accord.projections.text.voice import is_personal, utterance

__all__ = ["claim_key", "entities", "is_personal", "normalise", "utterance"]
