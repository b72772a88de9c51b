"""The two pretrained models that the judge reads notes with. The shipped heads fit these and no others."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accord.consolidator.judge.nli import NLI_LABELS, NLI_WINDOW
from accord.projections.models.cache import failing_as, prepared
from accord.projections.models.network import Floats, OnnxModel, product

WORDS_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_REMEDY = "Check ACCORD_CACHE's folder, or delete it to prepare the models again."


@dataclass(frozen=True, slots=True)
class Tokens:
    ids: list[int]
    offsets: list[tuple[int, int]]
    vectors: Floats


def read_tokens(text: str) -> Tokens:
    """Each token of a text that `fits`, with its meaning in context."""
    network = _words()
    with failing_as(f"The model {WORDS_MODEL!r} failed", _REMEDY):
        encoding = network.tokenizer.encode(text)
        return Tokens(encoding.ids, encoding.offsets, network.run_encoded([encoding])[0][0])


def in_vocabulary(word: str) -> bool:
    """Whether a word, or that word without an English ending, is among the commonest of English."""
    forms = {word.removesuffix(ending) for ending in ("", "s", "ed", "d", "ing")}
    return any(_words().tokenizer.token_to_id(form) is not None for form in forms)


def fits(text: str) -> bool:
    """Whether the models can read all of this text beside any other that fits."""
    room = NLI_WINDOW // 2 - 2
    if text.isascii() and len(text) < room:
        return True
    return all(len(network().tokenizer.encode(text)) <= room for network in (_words, _nli))


def infer(premise: str, hypothesis: str) -> Floats:
    """The NLI logits, then a summary of the state behind them."""
    network = _nli()
    with failing_as(f"The model {NLI_MODEL!r} failed", _REMEDY):
        tokens = network.tokenizer.encode(premise, hypothesis)
        *states, logits = network.run_encoded([tokens])
    pooling = _pooling(np.array(tokens.ids), np.array(tokens.sequence_ids))
    return np.concatenate([logits[0], *(product(pooling, state[0]).ravel() for state in states)])


@lru_cache(maxsize=256)
def logits(premise: str, hypothesis: str) -> tuple[float, ...]:
    """In the order of `NLI_LABELS`."""
    return tuple(infer(premise, hypothesis)[: len(NLI_LABELS)].tolist())


def _pooling(ids: NDArray[Any], texts: NDArray[Any]) -> Floats:
    """Four averages: the first token, the tokens only in the premise, only in the hypothesis, and in both."""
    premise, hypothesis = texts == 0, texts == 1
    equal = (ids[:, None] == ids) & premise[:, None] & hypothesis
    shared = equal.any(axis=0) | equal.any(axis=1)
    groups = np.array([np.arange(len(ids)) == 0, premise & ~shared, hypothesis & ~shared, shared], np.float32)
    return np.asarray(groups / groups.sum(axis=1, keepdims=True).clip(1))


@cache
def _words() -> OnnxModel:
    with failing_as(f"Cannot load the model {WORDS_MODEL!r}", _REMEDY):
        return OnnxModel(prepared(WORDS_MODEL, "words2", _prepare_words))


@cache
def _nli() -> OnnxModel:
    with failing_as(f"Cannot load the model {NLI_MODEL!r}", _REMEDY):
        return OnnxModel(prepared(NLI_MODEL, "nli4", _prepare_nli))


def _prepare_words(source: Path, folder: Path) -> None:
    from accord.consolidator.judge.exports import prepare_words

    prepare_words(source, folder)


def _prepare_nli(source: Path, folder: Path) -> None:
    from accord.consolidator.judge.exports import prepare_nli

    prepare_nli(source, folder)
