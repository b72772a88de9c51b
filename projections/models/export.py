"""Exporting a torch model to ONNX. Importing this module imports torch."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from tokenizers import Tokenizer

from accord.memory.errors import ModelError
from accord.projections.models.network import GRAPH, TOKENIZER, Floats, unit

PROBES = (
    "The pool holds 100 connections.",
    "OK",
    "Après la panne de db-01, Zoë a déplacé /var/lib/billing vers 東京 and wrote it all down. " * 3,
    "Who owns the billing service, and since when?",
)


class _Traced(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model, self._names = model, names

    def forward(self, *tensors: Any) -> Any:
        return self.model(dict(zip(self._names, tensors, strict=True)))["sentence_embedding"]


def export(model: Any, folder: Path) -> None:
    """Write what `OnnxModel` runs, for a sentence-transformers model."""
    example = dict(model.tokenizer(list(PROBES[:2]), padding=True, return_tensors="pt"))
    names = list(example)
    with torch.no_grad():
        torch.onnx.export(
            _Traced(model, names).eval(),
            tuple(example.values()),
            str(folder / GRAPH),
            input_names=names,
            output_names=["vectors"],
            dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names} | {"vectors": {0: "texts"}},
            opset_version=17,
            dynamo=False,
        )
    _settle(folder / GRAPH)
    save_tokenizer(model.tokenizer, folder)


def save_tokenizer(tokenizer: Any, folder: Path) -> None:
    plain = Tokenizer.from_str(getattr(tokenizer, "backend_tokenizer", tokenizer).to_str())
    plain.no_truncation()
    plain.enable_padding(pad_id=getattr(tokenizer, "pad_token_id", None) or 0)
    plain.save(str(folder / TOKENIZER))


def _settle(graph: Path) -> None:
    """Simplify the graph now and not at every start, and move its weights to a file that can be mapped."""
    draft = graph.rename(graph.with_suffix(".draft.onnx"))
    options = onnxruntime.SessionOptions()
    # The higher levels depend on the processor, and a cache may be copied to another.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(graph)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", f"{graph.stem}.weights"
    )
    onnxruntime.InferenceSession(draft, options, providers=["CPUExecutionProvider"])
    draft.unlink()


def check_parity(actual: Floats, expected: Floats, *, rounded: bool = False) -> None:
    """Row by row. A graph in 8 bits is `rounded`."""
    if not np.linalg.norm(unit(actual) - unit(expected), axis=-1).max() < (0.3 if rounded else 0.005):
        raise ModelError("The ONNX graph does not answer as the model does. Choose another model.")
