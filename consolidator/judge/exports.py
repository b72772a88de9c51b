"""Preparing the judge's two models as 8-bit ONNX graphs. Importing this module imports torch."""

from pathlib import Path

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from accord.consolidator.judge.deberta import write_deberta
from accord.projections.models.bert import write_bert
from accord.projections.models.export import save_tokenizer
from accord.projections.models.network import GRAPH


def prepare_words(source: Path, folder: Path) -> None:
    model = AutoModel.from_pretrained(source, dtype=torch.float32).eval()
    write_bert(model, AutoTokenizer.from_pretrained(source), folder, pooled=False)


def prepare_nli(source: Path, folder: Path) -> None:
    model = AutoModelForSequenceClassification.from_pretrained(source, dtype=torch.float32).eval()
    write_deberta(model, folder / GRAPH)
    save_tokenizer(AutoTokenizer.from_pretrained(source), folder)
