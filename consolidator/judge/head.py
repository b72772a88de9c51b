"""A fitted classifier, stored as plain arrays."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from accord.projections.models.network import Floats, product

Stage = Literal["screen", "nli", "nli_both"]
WEIGHTS = Path(__file__).with_name("heads.npz")


class Odds(NamedTuple):
    """Calibrated probabilities for two notes, taken in the order that they were read."""

    same: float
    first_fuller: float
    second_fuller: float
    conflict: float
    unrelated: float


class Head(NamedTuple):
    """One hidden layer beside a direct path. Scaling and calibration are folded into the weights."""

    reduce: Floats
    """From a model's wide state to the few directions that matter."""
    inner: Floats
    inner_bias: Floats
    outer: Floats
    bias: Floats

    def logits(self, measures: Floats, state: Floats) -> Floats:
        inputs = np.concatenate([measures, product(state, self.reduce)], axis=-1)
        hidden = np.maximum(product(inputs, self.inner) + self.inner_bias, 0)
        logits: Floats = np.concatenate([inputs, hidden], axis=-1) @ self.outer + self.bias
        return logits


def odds(logits: Floats) -> Odds:
    weights = np.exp(logits - logits.max())
    return Odds(*(weights / weights.sum()).tolist())


@cache
def head(stage: Stage) -> Head:
    with np.load(WEIGHTS) as arrays:
        return Head(*(arrays[f"{stage}.{part}"].astype(np.float32) for part in Head._fields))
