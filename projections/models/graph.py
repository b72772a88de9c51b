"""Writing a transformer as an 8-bit ONNX graph of few steps.

Accord's own models are written out step by step and not exported. They then load at once, and spend
nothing on reshaping.
"""

import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info
from onnx.numpy_helper import from_array

_RUNTIME = "com.microsoft"
_FUSED = {"BiasGelu", "FusedMatMul", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_WEIGHT_STEPS = 64  # More would overflow on processors without VNNI.


class Graph:
    """Values go by name. An array or a torch tensor among a step's inputs becomes a constant."""

    def __init__(self, peaks: Mapping[Any, Any] | None = None) -> None:
        """`peaks` holds, for some linear layers, the largest value seen in each of their inputs."""
        self._peaks = peaks or {}
        self._names = (f"v{number}" for number in count())
        self._inputs: list[Any] = []
        self._steps: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: type[np.generic], *shape: str | int) -> str:
        element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(make_tensor_value_info(name, element, shape))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, outputs: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [next(self._names) for _ in range(outputs)]
        given = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        domain = _RUNTIME if operator in _FUSED else ""
        self._steps.append(make_node(operator, given, names, domain=domain, **attributes))
        return names

    def product(self, tokens: str, *linears: Any) -> str:
        """Through some linear layers side by side, without their biases.

        Each token has a scale of its own. A few hold huge values that would leave the rest no bits, and no
        text can then sway another in its batch.
        """
        weights = np.concatenate([_array(linear.weight) for linear in linears]).T
        if (largest := self._peaks.get(linears[0])) is not None:
            # Large inputs hand half of their range to their weights, which halves the error.
            sizes = np.sqrt((_array(largest) + 0.01) / np.abs(weights).max(axis=1))
            tokens, weights = self("Mul", tokens, 1 / sizes), weights * sizes[:, None]
        scales = np.abs(weights).max(axis=0) / _WEIGHT_STEPS
        step, zero = np.float32(1 / 127), np.uint8(128)
        peaks = self("ReduceMax", self("Abs", tokens), axes=[-1])
        rounded = self("QuantizeLinear", self("Div", tokens, peaks), step, zero)
        operands = rounded, np.rint(weights / scales).astype(np.int8), step, scales, zero
        return self("Mul", self("MatMulIntegerToFloat", *operands), peaks)

    def projections(self, tokens: str, *linears: Any) -> str:
        biases = np.concatenate([_array(linear.bias) for linear in linears])
        return self("Add", self.product(tokens, *linears), biases)

    def linear(self, tokens: str, layer: Any) -> str:
        """In full precision, for a head."""
        return self("Add", self("MatMul", tokens, layer.weight.T), layer.bias)

    def normed(self, tokens: str, norm: Any) -> str:
        return self("LayerNormalization", tokens, norm.weight, norm.bias, epsilon=norm.eps)

    def after_attention(self, tokens: str, attended: str, layer: Any) -> str:
        """The rest of a layer in the manner of BERT."""
        tokens = self._joined(tokens, attended, layer.attention.output)
        widen = layer.intermediate.dense
        return self._joined(tokens, self("BiasGelu", self.product(tokens, widen), widen.bias), layer.output)

    def save(self, file: Path, *outputs: str) -> None:
        """The weights go beside it, in a file that the runtime can map."""
        results = [make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = make_graph(self._steps, file.stem, self._inputs, results, self._constants)
        model = make_model(
            graph, opset_imports=[make_opsetid("", 17), make_opsetid(_RUNTIME, 1)], ir_version=8
        )
        weights = file.with_suffix(".weights")
        onnx.save(model, file, save_as_external_data=True, location=weights.name)
        shutil.copymode(file, weights)  # Or only their owner could use a shared cache.

    def _joined(self, tokens: str, change: str, output: Any) -> str:
        # The runtime would fuse an Add with the norm, into an operator that takes three times as long.
        total = self("Sum", self.product(change, output.dense), tokens, output.dense.bias)
        return self.normed(total, output.LayerNorm)

    def _constant(self, value: Any) -> str:
        self._constants.append(from_array(_array(value), name := next(self._names)))
        return name


def _array(value: Any) -> Any:
    return value.detach().numpy() if hasattr(value, "detach") else np.asarray(value)
