"""Running an exported model with ONNX Runtime, without torch."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tokenizers import Encoding

Floats = NDArray[np.float32]
Texts = Sequence[str] | Sequence[tuple[str, str]]

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_BATCH_TOKENS = 512  # Larger batches fall out of the processor's cache and run slower.


class Network:
    """A tokenizer and a graph, as `export` wrote them. Safe to share between threads."""

    def __init__(self, folder: Path, graph: str = GRAPH) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._pad_id = (self.tokenizer.padding or {}).get("pad_id", 0)
        self.tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Errors come back as exceptions.
        # Idle threads would spin, and starve whatever else the process and the machine are doing.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if threads := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]:
            options.intra_op_num_threads = int(threads)
        wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
        providers = [provider for provider in wanted if provider in onnxruntime.get_available_providers()]
        self._start = partial(onnxruntime.InferenceSession, folder / graph, options, providers=providers)
        self._sessions: dict[int, Any] = {}
        self._inputs = [node.name for node in self._session.get_inputs()]

    @property
    def _session(self) -> Any:
        """A forked child has none of its parent's threads, so it can neither use nor close their session."""
        if os.getpid() not in self._sessions:
            self._sessions[os.getpid()] = self._start()
        return self._sessions[os.getpid()]

    def run(self, texts: Texts) -> list[Floats]:
        """Each output of the graph, with one row for each of one or more texts, or pairs of texts.

        Nothing is truncated: the caller keeps its texts within the model's window.
        """
        encodings = [
            self.tokenizer.encode(text) if isinstance(text, str) else self.tokenizer.encode(*text)
            for text in texts
        ]
        order = sorted(range(len(encodings)), key=lambda row: len(encodings[row]))
        results = [self._session.run(None, self._feed(batch)) for batch in _batches(encodings, order)]
        return [np.concatenate(output)[np.argsort(order)] for output in zip(*results, strict=True)]

    def _feed(self, batch: list["Encoding"]) -> dict[str, NDArray[np.int64]]:
        for encoding in batch:
            encoding.pad(len(batch[-1]), pad_id=self._pad_id)
        return {
            name: np.array([getattr(encoding, _FIELDS[name]) for encoding in batch], np.int64)
            for name in self._inputs
        }


def _batches(encodings: list["Encoding"], shortest_first: list[int]) -> Iterator[list["Encoding"]]:
    batch: list[Encoding] = []
    for row in shortest_first:
        if batch and (len(batch) + 1) * len(encodings[row]) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(encodings[row])
    yield batch


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
