"""A DeBERTa-v3 classifier as an 8-bit graph. Importing this module imports torch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto

from accord.consolidator.judge.nli import NLI_LABELS, NLI_LAYERS, NLI_WINDOW
from accord.projections.models.graph import Graph


def write_deberta(model: Any, file: Path) -> None:
    """From one sequence of ids to the state after each of `NLI_LAYERS`, then the logits."""
    graph, table, encoder = Graph(), model.deberta.embeddings, model.deberta.encoder
    ids = graph.input("input_ids", np.int64, 1, "tokens")
    words = graph("Gather", table.word_embeddings.weight.half(), ids)  # Published in 16 bits.
    states = [graph.normed(graph("Cast", words, to=TensorProto.FLOAT), table.LayerNorm)]
    attend = _Attention(graph, encoder, ids)
    for layer in encoder.layer:
        states.append(graph.after_attention(states[-1], attend(states[-1], layer.attention.self), layer))

    pooler, last = model.pooler.dense, model.classifier
    order = [model.config.label2id[label] for label in NLI_LABELS]
    pooled = graph(
        "BiasGelu", graph("MatMul", graph("Gather", states[-1], 0, axis=1), pooler.weight.T), pooler.bias
    )
    logits = graph("Gemm", pooled, last.weight[order], last.bias[order], transB=1)
    graph.save(file, *(states[number] for number in NLI_LAYERS), logits)


class _Attention:
    """DeBERTa also scores queries and keys against distances. Only those that occur are scored here."""

    def __init__(self, graph: Graph, encoder: Any, ids: str) -> None:
        self._graph, self._heads = graph, encoder.layer[0].attention.self.num_attention_heads
        buckets = encoder.get_rel_pos(torch.zeros(1, NLI_WINDOW, 1))[0]
        by_distance = torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + encoder.position_buckets
        self._distances = encoder.get_rel_embedding()[by_distance]

        length = graph("Shape", ids, start=1)
        self._near = graph("Sub", [NLI_WINDOW], length), graph("Add", [NLI_WINDOW - 1], length)
        steps = graph("Range", 0, graph("Squeeze", length), 1)
        apart = graph("Sub", graph("Unsqueeze", steps, [1]), steps)
        signs = np.repeat([1, -1], self._heads).reshape(1, -1, 1, 1)
        self._places = graph("Add", graph("Mul", signs, apart), graph("Sub", length, 1))

    def __call__(self, tokens: str, own: Any) -> str:
        graph, heads, width = self._graph, self._heads, own.attention_head_size
        scale = (3 * width) ** -0.5
        projected = graph.projections(tokens, own.query_proj, own.key_proj, own.value_proj)
        parts = graph.several(3, "Split", projected, axis=2)

        # The queries' heads, then the keys', each against the other's view of the distances.
        asking = graph("Reshape", graph("Concat", *parts[:2], axis=2), [1, -1, 2 * heads, width])
        views = torch.cat([own.key_proj(self._distances), own.query_proj(self._distances)], 1) * scale
        views = graph("Slice", views.view(-1, 2 * heads, width).transpose(0, 1), *self._near, [1])
        scores = graph("FusedMatMul", graph("Transpose", asking, perm=[0, 2, 1, 3]), views, transB=1)
        outward, inward = graph.several(
            2, "Split", graph("GatherElements", scores, self._places, axis=3), axis=1
        )
        bias = graph("Add", outward, graph("Transpose", inward, perm=[0, 1, 3, 2]))
        return graph("MultiHeadAttention", *parts, "", "", bias, num_heads=heads, scale=scale)
