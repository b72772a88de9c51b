"""A BERT model as an 8-bit graph. Importing this module imports torch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto

from accord.projections.models.export import PROBES, save_tokenizer
from accord.projections.models.graph import Graph
from accord.projections.models.network import GRAPH


def write_bert(model: Any, tokenizer: Any, folder: Path) -> None:
    """From texts to the mean of their tokens' vectors."""
    graph = Graph(_peaks(model, tokenizer))
    tokens, mask = _encoded(graph, model, pairs=False)
    shares = graph("LpNormalization", graph("Cast", mask, to=TensorProto.FLOAT), p=1)
    graph.save(
        folder / GRAPH, graph("Squeeze", graph("MatMul", graph("Unsqueeze", shares, [1]), tokens), [1])
    )
    save_tokenizer(tokenizer, folder)


def write_bert_classifier(model: Any, tokenizer: Any, folder: Path) -> None:
    """From pairs of texts to their logits."""
    graph = Graph(_peaks(model.bert, tokenizer))
    first = graph("Gather", _encoded(graph, model.bert, pairs=True)[0], 0, axis=1)
    pooled = graph("Tanh", graph.linear(first, model.bert.pooler.dense))
    graph.save(folder / GRAPH, graph.linear(pooled, model.classifier))
    save_tokenizer(tokenizer, folder)


def _encoded(graph: Graph, model: Any, *, pairs: bool) -> tuple[str, str]:
    """Each token's vector, and the attention mask."""
    table = model.embeddings
    ids, mask = (graph.input(name, np.int64, "texts", "tokens") for name in ("input_ids", "attention_mask"))
    kinds = table.token_type_embeddings.weight
    places = graph("Slice", table.position_embeddings.weight + kinds[0], [0], graph("Shape", ids, start=1))
    if pairs:
        given = graph.input("token_type_ids", np.int64, "texts", "tokens")
        places = graph("Add", graph("Gather", kinds - kinds[0], given), places)
    tokens = graph.normed(
        graph("Add", graph("Gather", table.word_embeddings.weight, ids), places), table.LayerNorm
    )
    present = graph("Cast", mask, to=TensorProto.INT32)
    for layer in model.encoder.layer:
        own = layer.attention.self
        parts = graph.several(3, "Split", graph.projections(tokens, own.query, own.key, own.value), axis=2)
        attended = graph("MultiHeadAttention", *parts, "", present, num_heads=own.num_attention_heads)
        tokens = graph.after_attention(tokens, attended, layer)
    return tokens, mask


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
