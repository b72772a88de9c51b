"""Fit the judge's heads: python -m scripts.training.fit DATA. About twenty minutes on two cores."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.special import softmax

from accord.consolidator.judge import features, models
from accord.consolidator.judge.contrast import Side, aligned, sides
from accord.consolidator.judge.head import WEIGHTS, Head, Odds
from accord.projections.models.network import Floats
from scripts.benchmarks.datasets import LabelledPair
from scripts.training.corpus import corpus
from scripts.training.learn import Examples, components, learn, temperature

FOLDS = 3
_PLAINLY_UNRELATED = 0.98
_MEANING_COMPONENTS = (96, 48, 48, 16)
_STATE_COMPONENTS = 96
_OUTCOMES = {
    "same": ["same"],
    "conflict": ["conflict"],
    "compatible": ["unrelated"],
    "different": ["conflict", "unrelated"],
}


def fit(data: Path) -> dict[str, Head]:
    """Every pair is an example twice, once in each order: the first half of each array, then the second."""
    pairs = corpus(data)
    read = [_sides(pair) for pair in pairs]
    read += [(other, one) for one, other in read]
    examples = Examples(
        measures=np.stack([features.measures(*pair) for pair in read]),
        state=np.stack([features.meanings(*pair) for pair in read]),
        allowed=np.array([_allowed(pair, first) for first in "ab" for pair in pairs]),
        weight=np.array([_weight(pair) for pair in pairs] * 2, np.float32),
    )
    domains = sorted({pair.domain for pair in pairs})
    folds = np.array([domains.index(pair.domain) % FOLDS for pair in pairs] * 2)
    meanings = _projection(examples.state, _MEANING_COMPONENTS)
    examples = replace(examples, state=examples.state @ meanings)
    screen, chances = _calibrated("screen", examples, folds, meanings)

    # The later heads see every labelled pair, but only those near misses that the screen is unsure of.
    passed = chances[: len(pairs), Odds._fields.index("unrelated")] < _PLAINLY_UNRELATED
    kept = np.tile(passed | [pair.kind != "near_miss" for pair in pairs], 2)
    examples, folds = examples[kept], folds[kept]
    readings = np.stack([models.infer(*(side.note.text for side in read[row])) for row in kept.nonzero()[0]])
    labels = len(models.NLI_LABELS)
    blocks = [_STATE_COMPONENTS] * 4 * len(models.NLI_LAYERS)
    states = block_diag(np.eye(labels, dtype=np.float32), _projection(readings[:, labels:], blocks))
    forward = readings @ states
    backward = np.roll(forward, len(forward) // 2, axis=0)

    heads = {"screen": screen}
    for stage, directions in (("nli", [forward]), ("nli_both", [forward, backward])):
        wider = replace(examples, state=np.hstack([examples.state, *directions]))
        heads[stage], _ = _calibrated(stage, wider, folds, block_diag(meanings, *[states] * len(directions)))
    return heads


def _sides(pair: LabelledPair) -> tuple[Side, Side]:
    return sides(*aligned(pair.a, pair.b))


def _allowed(pair: LabelledPair, first: str) -> list[bool]:
    outcomes = _OUTCOMES.get(pair.label) or ["first_fuller" if pair.fuller == first else "second_fuller"]
    return [outcome in outcomes for outcome in Odds._fields]


def _weight(pair: LabelledPair) -> float:
    """Written pairs count most: they are the most varied, and the most like agents' notes."""
    generated = " " in pair.domain
    return (0.6 if generated else 1.0) * (0.4 if pair.kind == "near_miss" else 1.0)


def _projection(state: Floats, counts: "list[int] | tuple[int, ...]") -> Floats:
    blocks = np.split(state, len(counts), axis=1)
    return np.asarray(
        block_diag(*(components(block, count) for block, count in zip(blocks, counts, strict=True)))
    )


def _calibrated(
    stage: str, examples: Examples, folds: NDArray[np.int_], projection: Floats
) -> tuple[Head, Floats]:
    """The head, and each example's probabilities from a head that never saw its domain."""
    logits = np.zeros(examples.allowed.shape, np.float32)
    for fold in range(FOLDS):
        unseen = examples[folds == fold]
        logits[folds == fold] = learn(examples[folds != fold]).logits(unseen.measures, unseen.state)
    degrees = temperature(logits, examples)
    right = examples.allowed[np.arange(len(logits)), logits.argmax(1)].mean()
    print(
        f"{stage}: {len(logits) // 2} pairs, {right:.1%} right in unseen domains, temperature {degrees:.2f}"
    )
    head = learn(examples)
    head = head._replace(
        reduce=projection @ head.reduce, outer=head.outer / degrees, bias=head.bias / degrees
    )
    return head, softmax(logits / degrees, axis=1)


def save(heads: dict[str, Head]) -> None:
    arrays = {
        f"{stage}.{part}": array.astype(np.float16 if part == "reduce" else np.float32)
        for stage, head in heads.items()
        for part, array in head._asdict().items()
    }
    np.savez_compressed(WEIGHTS, models=np.array([models.WORDS_MODEL, models.NLI_MODEL]), **arrays)


if __name__ == "__main__":
    save(fit(Path(sys.argv[1])))
