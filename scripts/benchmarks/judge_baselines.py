"""What a cosine threshold, and an NLI model alone, make of the same notes."""

import time
from collections.abc import Sequence
from functools import cache

import numpy as np

from accord.consolidator.judge import models
from accord.projections.models.cache import quietly
from accord.projections.models.encoder import DEFAULT_MODEL
from accord.projections.models.hub import model_folder
from scripts.benchmarks.datasets import LabelledPair

COSINE, NLI = "Cosine 0.90", "NLI alone"
_THRESHOLD = 0.9


def verdicts(pairs: Sequence[LabelledPair]) -> dict[str, list[str]]:
    cosines = (_embed([pair.a for pair in pairs]) * _embed([pair.b for pair in pairs])).sum(axis=1)
    return {
        COSINE: ["same" if cosine >= _THRESHOLD else "unrelated" for cosine in cosines],
        NLI: [_nli(pair.a, pair.b) for pair in pairs],
    }


def clusters(texts: Sequence[str]) -> dict[str, list[int]]:
    """Each text joins the cluster of the nearest earlier one, if the method calls them the same."""
    vectors = _embed(texts)
    found = {COSINE: [0], NLI: [0]}
    for row in range(1, len(texts)):
        cosines = vectors[:row] @ vectors[row]
        nearest = int(cosines.argmax())
        same = {COSINE: cosines[nearest] >= _THRESHOLD, NLI: _nli(texts[nearest], texts[row]) == "same"}
        for name, members in found.items():
            members.append(members[nearest] if same[name] else row)
    return found


def embedding_rate(texts: Sequence[str]) -> float:
    """Texts a second through plain sentence-transformers, warmed up."""
    _embed(texts[:64])
    started = time.perf_counter()
    _embed(texts)
    return len(texts) / (time.perf_counter() - started)


def _nli(a: str, b: str) -> str:
    labels = {models.NLI_LABELS[np.argmax(models.logits(*pair))] for pair in ((a, b), (b, a))}
    return "same" if labels == {"entailment"} else "conflict" if "contradiction" in labels else "unrelated"


def _embed(texts: Sequence[str]) -> np.ndarray:
    return _model().encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


@cache
def _model():
    with quietly():
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(str(model_folder(DEFAULT_MODEL)), device="cpu")
