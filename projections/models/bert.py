"""A BERT model as an 8-bit graph. Importing this module imports torch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto

from accord.projections.models.export import PROBES, save_tokenizer
from accord.projections.models.graph import Graph
from accord.projections.models.network import GRAPH


def write_bert(model: Any, tokenizer: Any, folder: Path, *, pooled: bool) -> None:
    """Write what `OnnxModel` runs: from texts to a vector for each token or, if `pooled`, to their mean."""
    graph, table = Graph(_peaks(model, tokenizer)), model.embeddings
    ids, mask = (graph.input(name, np.int64, "texts", "tokens") for name in ("input_ids", "attention_mask"))
    places = table.position_embeddings.weight + table.token_type_embeddings.weight[0]
    places = graph("Slice", places, [0], graph("Shape", ids, start=1))
    tokens = graph.normed(
        graph("Add", graph("Gather", table.word_embeddings.weight, ids), places), table.LayerNorm
    )
    present = graph("Cast", mask, to=TensorProto.INT32)
    for layer in model.encoder.layer:
        own = layer.attention.self
        parts = graph.several(3, "Split", graph.projections(tokens, own.query, own.key, own.value), axis=2)
        attended = graph("MultiHeadAttention", *parts, "", present, num_heads=own.num_attention_heads)
        tokens = graph.after_attention(tokens, attended, layer)
    if pooled:
        shares = graph("LpNormalization", graph("Cast", mask, to=TensorProto.FLOAT), p=1)
        tokens = graph("Squeeze", graph("MatMul", graph("Unsqueeze", shares, [1]), tokens), [1])
    graph.save(folder / GRAPH, tokens)
    save_tokenizer(tokenizer, folder)


def _peaks(model: Any, tokenizer: Any) -> dict[Any, Any]:
    peaks: dict[Any, Any] = {}
    hooks = [
        part.register_forward_pre_hook(lambda of, given: peaks.update({of: given[0].abs().amax((0, 1))}))
        for part in model.encoder.modules()
        if isinstance(part, torch.nn.Linear)
    ]
    with torch.no_grad():
        model(**tokenizer(list(PROBES), padding=True, return_tensors="pt"))
    for hook in hooks:
        hook.remove()
    return peaks
