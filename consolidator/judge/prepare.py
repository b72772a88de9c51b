"""Joins a base model with its adapter, as an 8-bit ONNX graph. Importing this module imports torch."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from accord.consolidator.judge.deberta import write_deberta
from accord.memory.errors import ModelError
from accord.projections.models.bert import write_bert_classifier

_CHECKED = ("config.json", "model.safetensors", "tokenizer.json")


def prepare(source: Path, sha256: str, adapter: Path, folder: Path) -> None:
    if checksum(source) != sha256:
        raise ModelError(
            f"The files in {source} are not those that the judge was trained on. "
            "Delete that folder, and they are downloaded again."
        )
    model = adapted(source, adapter)
    write = write_bert_classifier if model.config.model_type == "bert" else write_deberta
    write(model, AutoTokenizer.from_pretrained(source), folder)


def checksum(source: Path) -> str:
    digest = hashlib.sha256()
    for name in _CHECKED:
        with (source / name).open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def adapted(source: Path, adapter: Path) -> Any:
    """The base with the adapter added to its weights, and with the heads `classifier` and `tagger`."""
    model = AutoModelForSequenceClassification.from_pretrained(source, dtype=torch.float32).eval()
    tensors = {name: tensor.float() for name, tensor in load_file(adapter).items()}
    for name, part in model.named_modules():
        if f"{name}.up" in tensors:
            part.weight.data += tensors[f"{name}.up"] @ tensors[f"{name}.down"]
    for name in ("classifier", "tagger"):
        head = torch.nn.Linear(*reversed(tensors[f"{name}.weight"].shape))
        head.load_state_dict({kind: tensors[f"{name}.{kind}"] for kind in ("weight", "bias")})
        setattr(model, name, head)
    return model
