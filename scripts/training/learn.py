"""Fitting one head: principal components, a few small networks averaged, and a temperature."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from accord.consolidator.judge.head import Head
from accord.projections.models.network import Floats

NETWORKS, RANK, HIDDEN = 3, 32, 80
EPOCHS, BATCH, RATE, DECAY = 30, 256, 5e-3, 0.2
DROPOUT = 0.6


@dataclass(frozen=True)
class Examples:
    measures: Floats
    state: Floats
    allowed: NDArray[np.bool_]
    """For each example, the outcomes that its label permits."""
    weight: Floats

    def __getitem__(self, rows: NDArray[np.bool_]) -> "Examples":
        return Examples(self.measures[rows], self.state[rows], self.allowed[rows], self.weight[rows])


def components(block: Floats, count: int) -> Floats:
    """A projection onto the block's main directions, scaled halfway towards equal variance."""
    variances, directions = np.linalg.eigh(np.cov(block.astype(np.float32), rowvar=False, dtype=np.float32))
    variances, directions = variances[-count:], directions[:, -count:]
    return np.asarray(directions / (variances * variances.mean()) ** 0.25, np.float32)


class _Networks(torch.nn.Module):
    """Several networks side by side, so that one pass fits them all."""

    def __init__(self, measures: int, state: int, outcomes: int) -> None:
        super().__init__()

        def drawn(rows: int, columns: int) -> torch.nn.Parameter:
            return torch.nn.Parameter(torch.randn(NETWORKS, rows, columns) * 0.5 / rows**0.5)

        self.reduce, self.inner = drawn(state, RANK), drawn(measures + RANK, HIDDEN)
        self.outer = drawn(measures + RANK + HIDDEN, outcomes)
        self.inner_bias = torch.nn.Parameter(torch.zeros(NETWORKS, 1, HIDDEN))
        self.bias = torch.nn.Parameter(torch.zeros(NETWORKS, 1, outcomes))

    def forward(self, measures: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        drop = torch.nn.functional.dropout
        reduced = torch.einsum("bs,nsr->nbr", drop(state, DROPOUT), self.reduce)
        inputs = torch.cat([drop(measures.expand(NETWORKS, -1, -1), 0.1), reduced], 2)
        hidden = drop((inputs @ self.inner + self.inner_bias).relu(), 0.2)
        return torch.cat([inputs, hidden], 2) @ self.outer + self.bias


def learn(examples: Examples) -> Head:
    torch.manual_seed(0)
    centre = np.concatenate([examples.measures.mean(0), examples.state.mean(0)])
    spread = examples.measures.std(0) + 0.05
    width = len(spread)
    measures = torch.tensor((examples.measures - centre[:width]) / spread)
    state = torch.tensor(examples.state - centre[width:])
    allowed, weight = torch.tensor(examples.allowed), torch.tensor(examples.weight / examples.weight.mean())
    networks = _Networks(width, state.shape[1], allowed.shape[1])
    optimiser = torch.optim.AdamW(networks.parameters(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, EPOCHS * -(-len(weight) // BATCH))
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(weight)).split(BATCH):
            chances = networks(measures[rows], state[rows]).log_softmax(2)
            loss = -(chances.masked_fill(~allowed[rows], -1e4).logsumexp(2) * weight[rows]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return _merged(
        {name: array.detach().numpy() for name, array in networks.named_parameters()}, centre, spread
    )


def _merged(arrays: dict[str, Floats], centre: Floats, spread: Floats) -> Head:
    """The average of the networks as one, reading raw inputs."""
    width, reduce = len(spread), np.hstack(arrays["reduce"])
    shift = np.concatenate([centre[:width], centre[width:] @ reduce])
    inner, outer = arrays["inner"], arrays["outer"] / NETWORKS
    inner = np.vstack([np.hstack(inner[:, :width]) / spread[:, None], block_diag(*inner[:, width:])])
    direct = np.vstack([outer[:, :width].sum(0) / spread[:, None], *outer[:, width : width + RANK]])
    return Head(
        reduce=reduce,
        inner=inner,
        inner_bias=arrays["inner_bias"].ravel() - shift @ inner,
        outer=np.vstack([direct, *outer[:, width + RANK :]]),
        bias=arrays["bias"].mean(0)[0] - shift @ direct,
    )


def temperature(logits: Floats, examples: Examples) -> float:
    """What to divide logits by, so that those for unseen examples are calibrated."""

    def loss(degrees: float) -> float:
        likelihood = (softmax(logits / degrees, axis=1) * examples.allowed).sum(1)
        return float(-np.log(likelihood + 1e-9) @ examples.weight)

    return float(minimize_scalar(loss, bounds=(0.3, 5), method="bounded").x)
