"""Every example that the judge is trained on."""

import random
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from scripts.training import tidy, written
from scripts.training.examples import Example

_EMBEDDERS = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)


def corpus(data: Path) -> list[Example]:
    """Near misses are the notes that a store would find, so they are mined with its embedding models."""
    english, multilingual = map(SentenceTransformer, _EMBEDDERS)

    def embed(texts: list[str], language: str = "en") -> np.ndarray:
        return (english if language == "en" else multilingual).encode(texts, normalize_embeddings=True)

    chance = random.Random(0)
    return [*written.examples(embed, chance), *tidy.examples(data, embed, chance)]
