"""An embedding model as sentence-transformers defines it. Importing this module imports torch."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from accord.memory.errors import ModelError, describe
from accord.projections.models.bert import write_bert
from accord.projections.models.cache import failing_as
from accord.projections.models.export import PROBES, check_parity, export, save_tokenizer
from accord.projections.models.network import GRAPH, Floats, OnnxModel, unit

_LONGEST_WINDOW = 512  # One vector blurs a longer text, whatever the model accepts.
_STRANGERS = (
    "The invoice was paid on Friday.",
    "Which port does the proxy listen on?",
    "Otters sleep holding hands.",
    "She prefers window seats.",
    "boiling point of nitrogen",
    "The orchestra rehearses in the old chapel.",
    "Who approved the new logo?",
    "Rain is likely over the northern hills.",
)


class TorchEncoder:
    def __init__(self, source: Path, device: str | None = None) -> None:
        self.model = SentenceTransformer(str(source), device=device, local_files_only=True).float()

    def embed(self, texts: Sequence[str], role: str) -> Floats:
        encode = self.model.encode_query if role == "query" else self.model.encode_document
        return np.asarray(encode(list(texts), show_progress_bar=False), np.float32)

    def prompt(self, *names: str) -> str:
        known = (name for name in (*names, self.model.default_prompt_name) if name in self.model.prompts)
        return self.model.prompts.get(next(known, None)) or ""


def prepare(source: Path, folder: Path, rounded: bool) -> None:
    """Write the model's settings, its tokenizer and, if ONNX can express it, its graph.

    A `rounded` graph is in 8 bits, and needs a BERT model that takes the mean of its tokens.
    """
    encoder = TorchEncoder(source, "cpu")
    model = encoder.model
    prompts = {"query": encoder.prompt("query"), "document": encoder.prompt("document", "passage", "corpus")}
    try:
        with failing_as("It does not export to ONNX", "It will start more slowly."):
            if rounded:
                write_bert(model[0].auto_model.eval(), model.tokenizer, folder)
            else:
                export(model, folder)
            network = OnnxModel(folder)
            for role, prompt in prompts.items():
                (vectors,) = network.run([prompt + text for text in PROBES])
                check_parity(vectors, encoder.embed(PROBES, role), rounded=rounded)
    except ModelError as error:
        logging.getLogger("accord").info("%s runs on torch: %s", source, describe(error))
        (folder / GRAPH).unlink(missing_ok=True)
        save_tokenizer(model.tokenizer, folder)
    window = int(min(model.max_seq_length or _LONGEST_WINDOW, _LONGEST_WINDOW))
    settings = {"window": window, "prompts": prompts, "unrelated": _unrelated(encoder)}
    (folder / "encoder.json").write_text(json.dumps(settings))


def _unrelated(encoder: TorchEncoder) -> float:
    queries, notes = (unit(encoder.embed(_STRANGERS, role)) for role in ("query", "document"))
    return float((queries @ notes.T)[~np.eye(len(_STRANGERS), dtype=bool)].mean())
