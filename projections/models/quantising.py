"""An 8-bit copy of an exported graph, which embeds one short text in about half the time.

Each token has a scale of its own, because a few tokens hold huge values that would leave the rest no bits.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

_RUNTIME = "com.microsoft"
_WEIGHT_STEPS = 64  # More would overflow on processors without VNNI.


def quantise(source: Path, target: Path) -> None:
    model = onnx.load(source)
    graph = model.graph
    constants = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    constants |= {"step": np.array(1 / 127, np.float32), "zero": np.array(128, np.uint8)}
    nodes: list[Any] = []
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in constants:
            weights = constants[name := node.input[1]]
            scales = constants[f"{name}/scales"] = np.abs(weights).max(axis=0) / _WEIGHT_STEPS
            constants[f"{name}/bytes"] = np.rint(weights / scales).astype(np.int8)
            nodes += _product(node.input[0], name, node.output[0])
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [from_array(array, name) for name, array in constants.items() if name in used]
    graph = onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors)
    versions = [*model.opset_import, make_opsetid(_RUNTIME, 1)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=versions, ir_version=model.ir_version), target)


def _product(tokens: str, weights: str, out: str) -> Iterator[Any]:
    """Products that share their tokens repeat the first four steps, which the runtime then merges."""
    yield make_node("Abs", [tokens], [f"{out}/sizes"])
    yield make_node("ReduceMax", [f"{out}/sizes"], [f"{out}/peaks"], axes=[-1])
    yield make_node("Div", [tokens, f"{out}/peaks"], [f"{out}/level"])
    yield make_node("QuantizeLinear", [f"{out}/level", "step", "zero"], [f"{out}/bytes"])
    operands = [f"{out}/bytes", f"{weights}/bytes", "step", f"{weights}/scales", "zero"]
    yield make_node("MatMulIntegerToFloat", operands, [f"{out}/product"], domain=_RUNTIME)
    yield make_node("Mul", [f"{out}/product", f"{out}/peaks"], [out])
