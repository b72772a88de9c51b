"""What a cosine threshold makes of the same notes."""

import time
from collections.abc import Sequence
from functools import cache

import numpy as np

from accord.projections.models.cache import quietly
from accord.projections.models.encoder import DEFAULT_MODEL
from accord.projections.models.hub import model_folder
from scripts.benchmarks.datasets import LabelledPair

COSINE = "Cosine 0.90"
_THRESHOLD = 0.9


def merges(pairs: Sequence[LabelledPair]) -> list[bool]:
    cosines = (_embed([pair.a for pair in pairs]) * _embed([pair.b for pair in pairs])).sum(axis=1)
    return (cosines >= _THRESHOLD).tolist()


def clusters(texts: Sequence[str]) -> list[int]:
    """Each text joins the cluster of the nearest earlier one, if that is near enough."""
    vectors, found = _embed(texts), [0]
    for row in range(1, len(texts)):
        cosines = vectors[:row] @ vectors[row]
        found.append(found[cosines.argmax()] if cosines.max() >= _THRESHOLD else row)
    return found


def embedding_rate(texts: Sequence[str]) -> float:
    """Texts a second through plain sentence-transformers, warmed up."""
    _embed(texts[:64])
    started = time.perf_counter()
    _embed(texts)
    return len(texts) / (time.perf_counter() - started)


def _embed(texts: Sequence[str]) -> np.ndarray:
    return _model().encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


@cache
def _model():
    with quietly():
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(str(model_folder(DEFAULT_MODEL)), device="cpu")
