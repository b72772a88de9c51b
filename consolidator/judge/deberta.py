"""A DeBERTa-v3 classifier as an 8-bit graph. Importing this module imports torch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto

from accord.consolidator.judge.outputs import WINDOW
from accord.projections.models.export import save_tokenizer
from accord.projections.models.graph import Graph
from accord.projections.models.network import GRAPH


def write_deberta(model: Any, tokenizer: Any, folder: Path) -> None:
    """From one sequence of ids to the classifier's logits, and the tagger's for each token."""
    graph, table, encoder = Graph(), model.deberta.embeddings, model.deberta.encoder
    ids = graph.input("input_ids", np.int64, 1, "tokens")
    words = graph("Gather", table.word_embeddings.weight.half(), ids)
    tokens = graph.normed(graph("Cast", words, to=TensorProto.FLOAT), table.LayerNorm)
    attend = _Attention(graph, encoder, ids)
    for layer in encoder.layer:
        tokens = graph.after_attention(tokens, attend(tokens, layer.attention.self), layer)
    pooled = graph("Gelu", graph.linear(graph("Gather", tokens, 0, axis=1), model.pooler.dense))
    graph.save(folder / GRAPH, graph.linear(pooled, model.classifier), graph.linear(tokens, model.tagger))
    save_tokenizer(tokenizer, folder)


class _Attention:
    """DeBERTa also scores queries and keys against distances. Only those that occur are scored here."""

    def __init__(self, graph: Graph, encoder: Any, ids: str) -> None:
        self._graph, self._heads = graph, encoder.layer[0].attention.self.num_attention_heads
        buckets = encoder.get_rel_pos(torch.zeros(1, WINDOW, 1))[0]
        by_distance = torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + encoder.position_buckets
        self._distances = encoder.get_rel_embedding()[by_distance]

        length = graph("Shape", ids, start=1)
        self._near = graph("Sub", [WINDOW], length), graph("Add", [WINDOW - 1], length)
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
