"""Exporting a torch model to ONNX. Importing this module imports torch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from tokenizers import Tokenizer

from accord.memory.errors import ModelError
from accord.projections.models.network import GRAPH, TOKENIZER, Floats, Network, Texts

Forward = Callable[[dict[str, Any]], Sequence[Any]]

PROBES = (
    "The pool holds 100 connections.",
    "OK",
    "Après la panne de db-01, Zoë a déplacé /var/lib/billing vers 東京 and wrote it all down. " * 3,
    "Who owns the billing service, and since when?",
)


class _Traced(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, forward: Forward, names: list[str]) -> None:
        super().__init__()
        self.model, self._forward, self._names = model, forward, names

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        return tuple(self._forward(dict(zip(self._names, tensors, strict=True))))


def export(model: Any, tokenizer: Any, forward: Forward, folder: Path, probes: Texts = PROBES) -> None:
    """Write what `Network` runs, and check that it answers as the original does.

    `forward` takes the tokenizer's tensors by name and returns the outputs, each with one row for a text.
    `probes` are three or more texts, or pairs, of different lengths.
    """

    def features(texts: Texts) -> dict[str, Any]:
        return dict(tokenizer(list(texts), padding=True, return_tensors="pt"))

    example = features(probes[:2])
    names = list(example)
    traced = _Traced(model, forward, names).eval()
    with torch.no_grad():
        expected = [output.numpy() for output in forward(features(probes))]
        outputs = [f"output_{number}" for number in range(len(expected))]
        axes = {name: {0: "texts", 1: "tokens"} for name in names} | {name: {0: "texts"} for name in outputs}
        torch.onnx.export(
            traced,
            tuple(example.values()),
            str(folder / GRAPH),
            input_names=names,
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    plain = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    plain.no_truncation()
    plain.enable_padding(pad_id=tokenizer.pad_token_id)
    plain.save(str(folder / TOKENIZER))
    check_parity(Network(folder).run(probes), expected)


def settle(graph: Path) -> None:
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


def check_parity(actual: Sequence[Floats], expected: Sequence[Floats]) -> None:
    for ours, theirs in zip(actual, expected, strict=True):
        if not np.allclose(ours, theirs, atol=1e-3 * float(np.abs(theirs).max())):
            raise ModelError("The ONNX export does not answer as the model does. Choose another model.")
