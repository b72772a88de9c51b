"""Preparing the judge's two models as 8-bit ONNX graphs. Importing this module imports torch."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.quant_utils import add_pre_process_metadata
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from accord.consolidator.judge.models import NLI_LABELS, NLI_LAYERS, NLI_WINDOW
from accord.projections.models.export import PROBES, Forward, check_parity, export
from accord.projections.models.network import GRAPH, Texts

_PAIRS = (
    ("The pool holds 100 connections.", "Pool capacity was raised to 200 on 3 May."),
    ("OK", "Not yet."),
    ("Zoë Marsh speaks French and lives in Lyon.", "Zoë has moved to Porto, where she teaches."),
    ("db-01 is down; see /var/log/db.log", "The database db-01 is unavailable."),
    ("Who owns the billing service?", "billing owner: Payments team (since 2024)"),
)


def prepare_words(source: Path, folder: Path) -> None:
    """A graph from one text to a vector for each of its tokens."""
    model = AutoModel.from_pretrained(source, dtype=torch.float32).eval()
    tokenizer = AutoTokenizer.from_pretrained(source)
    _export_small(model, tokenizer, lambda given: [model(**given).last_hidden_state], folder, PROBES)


def prepare_nli(source: Path, folder: Path) -> None:
    """A graph from a premise and a hypothesis to the NLI logits and a summary of the model's state."""
    model = AutoModelForSequenceClassification.from_pretrained(source, dtype=torch.float32).eval()
    tokenizer = AutoTokenizer.from_pretrained(source)
    order = [model.config.label2id[label] for label in NLI_LABELS]

    def forward(given: dict[str, Any]) -> list[Any]:
        output = model(**given, output_hidden_states=True)
        weights = _pooling(given["input_ids"], given["attention_mask"], tokenizer.sep_token_id)
        states = [weights @ output.hidden_states[layer] for layer in NLI_LAYERS]
        return [output.logits[:, order], torch.stack(states, 1)]

    example = dict(tokenizer(list(_PAIRS), padding=True, return_tensors="pt"))
    with torch.no_grad():
        original = forward(example)[0].numpy()
        _shorten_position_scores(model.deberta.encoder)
        table = model.get_input_embeddings()  # Published in 16 bits, and most of the file.
        model.set_input_embeddings(torch.nn.Sequential(table.half(), _Scale(torch.ones(table.embedding_dim))))
        check_parity([forward(example)[0].numpy()], [original])
    _export_small(model, tokenizer, forward, folder, _PAIRS)


def _pooling(ids: Any, mask: Any, separator: int) -> Any:
    """Four averages: the first token, the tokens only in the premise, only in the hypothesis, and in both."""
    ends = (ids == separator).long()
    start = mask.cumsum(1) == 1
    body = mask.bool() & ~start & (ends == 0)
    later = ends.cumsum(1) > 0
    echoes = (ids[:, :, None] == ids[:, None, :]) & (later[:, :, None] != later[:, None, :])
    shared = echoes.float().sum(2) > 0
    groups = [start, body & ~shared & ~later, body & ~shared & later, body & shared]
    weights = torch.stack([group.float() for group in groups], 1)
    return weights / weights.sum(2, keepdim=True).clamp(min=1)


def _shorten_position_scores(encoder: Any) -> None:
    """DeBERTa scores every token against 512 distances. Scoring only those that occur saves a quarter."""
    buckets = encoder.get_rel_pos(torch.zeros(1, NLI_WINDOW, 1))[0]
    by_distance = torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + encoder.position_buckets
    table = encoder.get_rel_embedding()[by_distance]
    for layer in encoder.layer:
        attention = layer.attention.self
        attention.disentangled_attention_bias = _position_scorer(attention, table)


def _position_scorer(attention: Any, table: Any) -> Any:
    heads, width = attention.num_attention_heads, attention.attention_head_size
    keys, queries = (
        project(table).view(-1, heads, width).permute(1, 2, 0).contiguous() / (3 * width) ** 0.5
        for project in (attention.key_proj, attention.query_proj)
    )

    def scores(query: Any, key: Any, *_: Any) -> Any:
        length = query.size(1)
        near = slice(NLI_WINDOW - length, NLI_WINDOW + length - 1)
        steps = torch.arange(length)
        distance = (steps[:, None] - steps[None, :] + length - 1).expand(query.size(0), length, length)
        outward = (query.view(-1, heads, length, width) @ keys[:, :, near]).flatten(0, 1)
        inward = (key.view(-1, heads, length, width) @ queries[:, :, near]).flatten(0, 1)
        return outward.gather(2, distance) + inward.transpose(1, 2).gather(1, distance)

    return scores


class _Scale(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, factors: Any) -> None:
        super().__init__()
        self.register_buffer("factors", factors)

    def forward(self, values: Any) -> Any:
        return values * self.factors


def _level_outliers(model: Any, forward: Forward, example: dict[str, Any]) -> None:
    """A few feed-forward inputs are huge and leave no bits for the rest. Move their size to the weights."""
    blocks = [
        block for layer in model.base_model.encoder.layer for block in (layer.intermediate, layer.output)
    ]
    peaks: dict[Any, Any] = {}
    hooks = [
        block.register_forward_pre_hook(lambda of, given: peaks.update({of: given[0].abs().amax((0, 1))}))
        for block in blocks
    ]
    forward(example)
    for block, hook in zip(blocks, hooks, strict=True):
        hook.remove()
        size = (peaks[block] / 6).clamp(min=1) ** 0.7
        block.dense.weight *= size
        block.dense = torch.nn.Sequential(_Scale(1 / size), block.dense)


def _export_small(model: Any, tokenizer: Any, forward: Forward, folder: Path, probes: Texts) -> None:
    with torch.no_grad():
        _level_outliers(model, forward, dict(tokenizer(list(probes), padding=True, return_tensors="pt")))
    export(model, tokenizer, forward, folder, probes)
    graph = onnx.load(folder / GRAPH)
    add_pre_process_metadata(graph)  # Or the quantizer configures the root logger to print its advice.
    quantize_dynamic(
        graph,
        folder / GRAPH,
        op_types_to_quantize=["MatMul"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # Full-range weights overflow on processors without VNNI.
    )
