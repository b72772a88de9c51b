"""The judge's three cross-encoders. Each is a pinned public model and an adapter that ships with Accord."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from accord.consolidator.judge.outputs import RELATIONS, WINDOW
from accord.projections.models.cache import failing_as, prepared
from accord.projections.models.network import Floats, OnnxModel

_REMEDY = "Check ACCORD_CACHE's folder, or delete it to prepare the models again."


@dataclass(frozen=True, slots=True)
class JudgeModel:
    name: str
    base: str
    revision: str
    sha256: str
    """Of the base's configuration, weights and tokenizer, one after another."""

    @property
    def adapter(self) -> Path:
        return Path(__file__).with_name("adapters") / f"{self.name}.safetensors"


SCREEN = JudgeModel(
    "screen",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "02765b0f3546d6f1d33b613a0209becab440bc052c1e0be0963c923cbb319cf9",
)
ENGLISH = JudgeModel(
    "english",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "f37e39b9d5139948a108853caaa235d9b6b19508f07977ac03ef43f5622b2973",
)
MULTILINGUAL = JudgeModel(
    "multilingual",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "632a9f27596f184902f6bfb4547c13449bdb3126847080108f7f9d46600c2b9a",
)


class Probabilities(NamedTuple):
    """Of each of `RELATIONS`, then of each of `FLAGS`."""

    same: float
    extends: float
    repeats: float
    conflict: float
    compatible: float
    change: float
    earlier_partly: float
    later_partly: float


class Token(NamedTuple):
    start: int
    end: int
    clash: float
    """Above 0 if it is likelier than not to be part of what conflicts."""


class Prediction(NamedTuple):
    chances: Probabilities
    earlier: Sequence[Token] = ()
    later: Sequence[Token] = ()


def screen(pairs: Sequence[tuple[str, str]]) -> list[Probabilities]:
    """The small model's view of one or more pairs of English texts that `fits`."""
    model = _loaded(SCREEN)
    with failing_as(f"The model {SCREEN.base!r} failed", _REMEDY):
        (logits,) = model.run_encoded([model.tokenizer.encode(*pair) for pair in pairs])
    return [_probabilities(row) for row in logits]


def predict(judge: JudgeModel, earlier: str, later: str) -> Prediction:
    model = _loaded(judge)
    with failing_as(f"The model {judge.base!r} failed", _REMEDY):
        encoding = model.tokenizer.encode(earlier, later)
        logits, tags = model.run_encoded([encoding])
    tokens = list(zip(encoding.sequence_ids, encoding.offsets, tags.ravel().tolist(), strict=True))
    sides = ([Token(*offsets, tag) for own, offsets, tag in tokens if own == side] for side in (0, 1))
    return Prediction(_probabilities(logits[0]), *sides)


def fits(judge: JudgeModel, text: str) -> bool:
    """Whether the model can read all of this text beside any other that fits."""
    room = WINDOW // 2 - 2
    return (text.isascii() and len(text) < room) or len(_loaded(judge).tokenizer.encode(text)) <= room


def in_vocabulary(word: str) -> bool:
    """Whether a word, or that word without an English ending, is among the commonest of English."""
    forms = {word.removesuffix(ending) for ending in ("", "s", "ed", "d", "ing")}
    return any(_loaded(SCREEN).tokenizer.token_to_id(form) is not None for form in forms)


def _probabilities(logits: Floats) -> Probabilities:
    relations, flags = np.split(np.exp(logits.astype(float)), [len(RELATIONS)])
    return Probabilities(*(relations / relations.sum()).tolist(), *(flags / (1 + flags)).tolist())


@cache
def _loaded(judge: JudgeModel) -> OnnxModel:
    def build(source: Path, folder: Path) -> None:
        from accord.consolidator.judge.prepare import prepare

        prepare(source, judge.sha256, judge.adapter, folder)

    with failing_as(f"Cannot load the model {judge.base!r}", _REMEDY):
        recipe = f"judge-{hashlib.sha256(judge.adapter.read_bytes()).hexdigest()[:12]}"
        return OnnxModel(prepared(judge.base, recipe, build, judge.revision))
