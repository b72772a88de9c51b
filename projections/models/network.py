"""Running an exported model with ONNX Runtime, without torch."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from accord.settings import Settings

if TYPE_CHECKING:
    from tokenizers import Encoding, Tokenizer

Floats = NDArray[np.float32]

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_BATCH_TOKENS = 256  # Larger batches fall out of the processor's cache and run slower.


def load_tokenizer(folder: Path) -> tuple["Tokenizer", int]:
    """One that does not pad, and the id to pad with."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    pad_id = (tokenizer.padding or {}).get("pad_id", 0)
    tokenizer.no_padding()
    return tokenizer, pad_id


class OnnxModel:
    """A tokenizer and a graph, which is loaded when first run. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer, self._pad_id = load_tokenizer(folder)
        self._folder = folder
        self._threads = Settings().threads
        self._sessions: dict[tuple[int, int], Any] = {}

    def _session(self, threads: int) -> Any:
        """A forked child has none of its parent's threads, so it can neither use nor close their session."""
        if (key := (os.getpid(), threads)) not in self._sessions:
            self._sessions.setdefault(key, _start(self._folder / GRAPH, threads))
        return self._sessions[key]

    def run(self, texts: Sequence[str]) -> list[Floats]:
        """Each output of the graph, with one row for each of one or more texts.

        Nothing is truncated: the caller keeps its texts within the model's window.
        """
        return self.run_encoded([self.tokenizer.encode(text) for text in texts])

    def run_encoded(self, encodings: list["Encoding"]) -> list[Floats]:
        if len(encodings) == 1:
            return list(self._run(self._session(self._threads), encodings))
        order = sorted(range(len(encodings)), key=lambda row: len(encodings[row]))
        batches, workers = list(_batches(encodings, order)), self._threads or os.cpu_count() or 1
        if len(batches) >= 2 * workers:  # A batch for each core keeps them busier than all cores on one.
            with ThreadPoolExecutor(workers) as pool:
                results = list(pool.map(partial(self._run, self._session(1)), batches))
        else:
            results = [self._run(self._session(self._threads), batch) for batch in batches]
        return [np.concatenate(output)[np.argsort(order)] for output in zip(*results, strict=True)]

    def _run(self, session: Any, batch: list["Encoding"]) -> Any:
        for encoding in batch:
            encoding.pad(len(batch[-1]), pad_id=self._pad_id)
        feed = {
            node.name: np.array([getattr(encoding, _FIELDS[node.name]) for encoding in batch], np.int64)
            for node in session.get_inputs()
        }
        return session.run(None, feed)


def _start(graph: Path, threads: int) -> Any:
    """With 0 threads, the runtime takes one for each core."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Errors come back as exceptions.
    options.intra_op_num_threads = threads
    # Threads spin briefly between a run's steps. Idle, they would starve the rest of the machine.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
    providers = [provider for provider in wanted if provider in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(graph, options, providers=providers)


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


def product(left: NDArray[Any], right: NDArray[Any]) -> Floats:
    """`left @ right` on this thread. BLAS's own threads spin afterwards, and halve a model's speed."""
    result: Floats = np.einsum("...i,ij->...j" if right.ndim == 2 else "...i,i->...", left, right)
    return result
