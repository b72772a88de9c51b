"""Fine-tunes one cross-encoder with a low-rank adapter, through sentence-transformers."""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import save_file
from sentence_transformers.cross_encoder import (
    CrossEncoder,
    CrossEncoderTrainer,
    CrossEncoderTrainingArguments,
)
from torch.nn.functional import binary_cross_entropy_with_logits

from accord.consolidator.judge.outputs import FLAGS, RELATIONS, WINDOW
from scripts.training.examples import Example

_NLI_ROWS = {"same": "entailment", "repeats": "entailment", "conflict": "contradiction"}
_FLAG_WEIGHT, _TAG_WEIGHT = 0.5, 0.5
_SHORT = 120  # Characters in a pair.
_SMOOTHING = 0.01  # Some labels are wrong, and the model should not chase those.


@dataclass(frozen=True)
class Round:
    examples: int
    """How many it sees, once each."""
    learning_rate: float
    batch: int
    short: float = 1
    """How many times as likely a short pair is to be among them."""
    longest: int = 520
    """Characters in a pair. Longer ones cost more than they teach."""


@dataclass(frozen=True)
class Recipe:
    rank: int
    frozen: int
    """How many of the lowest layers get no adapter."""
    rounds: tuple[Round, ...]


# Sized so that each takes about an hour on one processor core.
RECIPES = {
    "screen": Recipe(64, 0, (Round(90_000, 1e-3, 32),)),
    "english": Recipe(
        16,
        4,
        (Round(36_000, 4e-4, 24), Round(11_000, 2.5e-4, 32, short=2.5), Round(3200, 2e-4, 32, longest=60)),
    ),
    "multilingual": Recipe(16, 4, (Round(11_000, 5e-4, 16),)),
}


def chosen(examples: list[Example], model: str, round: Round) -> list[Example]:
    """A sample that favours the rarer labels. The multilingual model's is filled up with English."""
    chance = random.Random(round.examples)

    def order(one: Example) -> float:
        rarely = 20 if model == "multilingual" and one.english else 1
        rarely *= 1.5 if one.relations == ("compatible",) else len(one.relations)
        return chance.random() * rarely / (round.short if len(one.earlier + one.later) < _SHORT else 1)

    suited = [
        one
        for one in examples
        if (one.english or model == "multilingual")
        and (model == "screen" or not one.easy)
        and len(one.earlier + one.later) < round.longest
    ]
    return sorted(suited, key=order)[: round.examples]


class JudgeLoss(torch.nn.Module):
    """Each output is trained only on the examples that have a label for it."""

    def __init__(self, model: CrossEncoder) -> None:
        super().__init__()
        self.model = model
        self.examples: list[Example] = []
        self.tagger = torch.nn.Linear(model.model.config.hidden_size, 1, device=model.device)

    def outputs(self, earlier: list[str], later: list[str]) -> tuple[torch.Tensor, torch.Tensor, Any]:
        """The logits of each pair and of each token, and the tokens."""
        tokens = self.model.tokenizer(
            earlier, later, padding=True, truncation=True, max_length=WINDOW, return_tensors="pt"
        )
        given = {name: tensor.to(self.model.device) for name, tensor in tokens.items()}
        with torch.autocast(self.model.device.type, torch.bfloat16):
            result = self.model.model(**given, output_hidden_states=True)
        return result.logits.float(), self.tagger(result.hidden_states[-1].float())[..., 0], tokens

    def forward(self, inputs: list[list[str]], labels: torch.Tensor, **_: object) -> torch.Tensor:
        """A label is the number of its example."""
        examples = [self.examples[number] for number in labels.tolist()]
        logits, tags, tokens = self.outputs(*inputs)
        relations, flags = logits.split([len(RELATIONS), len(FLAGS)], dim=1)
        allowed = logits.new_tensor([[name in one.relations for name in RELATIONS] for one in examples])
        chances = relations.log_softmax(1)
        loss = -(chances + allowed.log()).logsumexp(1).mean() - _SMOOTHING * chances.mean()

        wanted = [
            [-1 if (flag := getattr(one, name)) is None else flag for name in FLAGS] for one in examples
        ]
        loss += _FLAG_WEIGHT * _errors(flags, wanted).sum(1).mean()
        wanted = [_tags(one, encoding) for one, encoding in zip(examples, tokens.encodings, strict=True)]
        known = (tags.new_tensor(wanted) >= 0).sum(1).clamp(min=1)
        return loss + _TAG_WEIGHT * (_errors(tags, wanted).sum(1) / known.sqrt()).mean()


def _tags(example: Example, encoding: Any) -> list[int]:
    """For each token: 1 if it is part of the clash, 0 if not, and -1 if that is not known."""
    spans = {0: example.earlier_spans, 1: example.later_spans, None: ()}
    return [
        int(any(start < right and left < end for left, right in spans[side])) if spans[side] else -1
        for side, (start, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True)
    ]


def _errors(logits: torch.Tensor, wanted: list[list[int]]) -> torch.Tensor:
    targets = logits.new_tensor(wanted)
    return binary_cross_entropy_with_logits(logits, targets.clamp(min=0), reduction="none") * (targets >= 0)


class _Batches(torch.utils.data.Sampler[list[int]]):
    """Of about one length each, since padding costs as much as text."""

    def __init__(self, dataset: Dataset, batch_size: int, **_: object) -> None:
        self.batch_size, self._chance = batch_size, random.Random(0)
        self._lengths = [len((row["earlier"] + row["later"]).encode()) for row in dataset.to_list()]

    def __len__(self) -> int:
        return len(self._lengths) // self.batch_size

    def __iter__(self) -> Iterator[list[int]]:
        rows = self._chance.sample(range(len(self._lengths)), len(self) * self.batch_size)
        rows.sort(key=lambda row: self._lengths[row] * self._chance.uniform(0.7, 1.3))
        starts = self._chance.sample(range(0, len(rows), self.batch_size), len(self))
        return (rows[start : start + self.batch_size] for start in starts)


def fit(base: Path, examples: list[Example], name: str) -> JudgeLoss:
    torch.manual_seed(0)
    model = CrossEncoder(str(base), model_kwargs={"dtype": torch.float32})
    _adapt(model.model, RECIPES[name])
    loss = JudgeLoss(model)
    for round in RECIPES[name].rounds:
        train(loss, chosen(examples, name, round), round)
    return loss.eval()


def train(loss: JudgeLoss, examples: list[Example], round: Round) -> None:
    loss.examples = examples
    rows = [{"earlier": one.earlier, "later": one.later, "label": n} for n, one in enumerate(examples)]
    with tempfile.TemporaryDirectory() as scratch:
        arguments = CrossEncoderTrainingArguments(
            scratch,
            num_train_epochs=1,
            per_device_train_batch_size=round.batch,
            learning_rate=round.learning_rate,
            warmup_steps=0.05,
            weight_decay=0.01,
            batch_sampler=_Batches,
            save_strategy="no",
            logging_steps=0.1,
            disable_tqdm=True,
            report_to="none",
        )
        CrossEncoderTrainer(loss.model, arguments, Dataset.from_list(rows), loss=loss).train()


def _adapt(network: Any, recipe: Recipe) -> None:
    """Freeze it, give each linear layer an adapter, and start a new head from the NLI head's rows."""
    for part in network.modules():
        if isinstance(part, torch.nn.Dropout):
            part.p = 0  # One epoch does not overfit.
    old, rows = network.classifier, network.config.label2id
    del network.classifier
    linears = [
        name
        for name, part in network.named_modules()
        if isinstance(part, torch.nn.Linear) and not any(f".layer.{n}." in name for n in range(recipe.frozen))
    ]
    adapter = LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules=linears)
    inject_adapter_in_model(adapter, network)
    network.classifier = torch.nn.Linear(old.in_features, len(RELATIONS + FLAGS), device=old.weight.device)
    if "neutral" in rows:
        nli = [rows[_NLI_ROWS.get(relation, "neutral")] for relation in RELATIONS]
        network.classifier.weight.data[: len(nli)] = old.weight.data[nli]


def save(fitted: JudgeLoss, file: Path) -> None:
    """For each adapted layer, two matrices whose product is added to its weights. Then the two heads."""
    network, tensors = fitted.model.model, {}
    for name, part in network.named_modules():
        if isinstance(part, LoraLayer):
            tensors[f"{name}.down"] = part.lora_A["default"].weight
            tensors[f"{name}.up"] = part.lora_B["default"].weight * part.scaling["default"]
    for name, head in (("classifier", network.classifier), ("tagger", fitted.tagger)):
        tensors |= {f"{name}.weight": head.weight, f"{name}.bias": head.bias}
    save_file({name: tensor.detach().half().cpu() for name, tensor in tensors.items()}, file)
