"""Text to vectors."""

import json
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from accord.memory.errors import ModelError
from accord.memory.forks import cached_property
from accord.projections.models.cache import failing_as, prepared, quietly
from accord.projections.models.hub import model_folder
from accord.projections.models.network import GRAPH, Floats, OnnxModel, load_tokenizer, unit

if TYPE_CHECKING:
    from accord.projections.models.torch_encoder import TorchEncoder

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_REMEDY = "Check ACCORD_EMBEDDING_MODEL, or delete the model's folder in Accord's cache."
_SPARE_TOKENS = 8  # For special tokens, and for a word that splits differently at a window's edge.
_WORTH_A_GPU = 128  # Fewer texts are done before torch has been imported.


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """Vectors are comparable only if their encoders have the same name."""

    @property
    def unrelated(self) -> float:
        """The cosine of texts that have nothing in common: near 0 for some models, 0.7 for others."""

    def encode(self, texts: Sequence[str]) -> list[Floats]:
        """For each text, a matrix with one unit row for each window of it."""

    def encode_query(self, text: str) -> Floats:
        """One vector, as long as the share of the text that the model can read: usually 1."""


def load_encoder(name: str = DEFAULT_MODEL) -> Encoder:
    """The process's encoder for a sentence-transformers model. Nothing is loaded until it encodes."""
    return _encoders.setdefault(name, SentenceEncoder(name))


@dataclass(frozen=True)
class Encoders:
    """Where a store's encoders come from: the one given to `connect`, or else models by name."""

    given: Encoder | None
    configured: str | None

    def load(self, name: str | None = None) -> Encoder:
        if self.given and name in (None, self.given.name):
            return self.given
        return load_encoder(name or self.configured or DEFAULT_MODEL)

    @property
    def chosen(self) -> str | None:
        """If the user chose a model: which, and what to do when the namespace has another."""
        if self.given:
            return f"the encoder given is {self.given.name}; call reembed() to change over, or leave it out"
        remedy = "run `accord reembed` to change over, or unset the variable"
        return self.configured and f"ACCORD_EMBEDDING_MODEL is {self.configured}; {remedy}"


class SentenceEncoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()
        self._model: _Model | None = None

    @property
    def unrelated(self) -> float:
        return self._loaded().unrelated

    def encode(self, texts: Sequence[str]) -> list[Floats]:
        return self._encode(texts, "document") if texts else []

    def encode_query(self, text: str) -> Floats:
        # To an English model all Chinese is one unknown token, and so all alike.
        windows = self._encode([text], "query")[0]
        vector: Floats = windows[0] if len(windows) == 1 else unit(windows.mean(axis=0))
        return vector * np.float32(self._loaded().legible(text))

    def _loaded(self) -> "_Model":
        with failing_as(f"Cannot load the model {self.name!r}", _REMEDY), self._lock:
            self._model = self._model or _Model(self.name)
            return self._model

    def _encode(self, texts: Sequence[str], role: str) -> list[Floats]:
        model = self._loaded()
        with failing_as(f"The model {self.name!r} failed", _REMEDY):
            windows = [model.windows(text, role) for text in texts]
            vectors = model.embed([window for text in windows for window in text], role)
        if not np.isfinite(vectors).all():
            raise ModelError(
                f"The model {self.name!r} gave a vector that is not finite. Choose another model."
            )
        vectors, edges = unit(vectors), accumulate(map(len, windows), initial=0)
        return [vectors[start:end] for start, end in pairwise(edges)]


class _Model:
    def __init__(self, name: str) -> None:
        self._name = name
        folder = prepared(name, "encoder5", partial(_prepare, rounded=name == DEFAULT_MODEL))
        settings = json.loads((folder / "encoder.json").read_text())
        self._network = OnnxModel(folder) if (folder / GRAPH).exists() else None
        self._tokenizer = self._network.tokenizer if self._network else load_tokenizer(folder)[0]
        self.unrelated: float = settings["unrelated"]
        self._prompts: dict[str, str] = settings["prompts"]
        self._room = {
            role: settings["window"] - len(self._tokenizer.encode(prompt, add_special_tokens=False))
            for role, prompt in self._prompts.items()
        }
        self._torch_lock = threading.Lock()

    def windows(self, text: str, role: str) -> list[str]:
        """Pieces that fit the model, overlap by a quarter, and together cover the text."""
        size = self._room[role] - _SPARE_TOKENS
        if text.isascii() and len(text) <= size:
            return [text]
        spans = self._tokenizer.encode(text, add_special_tokens=False).offsets
        if len(spans) <= size:
            return [text]
        starts = [*range(0, len(spans) - size, size - size // 4), len(spans) - size]
        return [text[spans[start][0] : spans[start + size - 1][1]] for start in starts]

    def legible(self, text: str) -> float:
        tokens = [] if text.isascii() else self._tokenizer.encode(text, add_special_tokens=False).tokens
        return 1 - tokens.count(getattr(self._tokenizer.model, "unk_token", "")) / max(len(tokens), 1)

    def embed(self, texts: list[str], role: str) -> Floats:
        if self._network and not (len(texts) >= _WORTH_A_GPU and self._has_gpu):
            return self._network.run([self._prompts[role] + text for text in texts])[0]
        with self._torch_lock:  # A transformers tokenizer changes its own state as it runs.
            return self._torch_encoder.embed(texts, role)

    @cached_property
    def _has_gpu(self) -> bool:
        if not shutil.which("nvidia-smi"):
            return False
        import torch

        return bool(torch.cuda.is_available())

    @cached_property
    def _torch_encoder(self) -> "TorchEncoder":
        with quietly():
            from accord.projections.models.torch_encoder import TorchEncoder

            return TorchEncoder(model_folder(self._name))


def _prepare(source: Path, folder: Path, rounded: bool) -> None:
    """Only the default model runs in 8 bits, since there that was measured to cost recall nothing."""
    from accord.projections.models.torch_encoder import prepare

    prepare(source, folder, rounded)


_encoders: dict[str, Encoder] = {}
