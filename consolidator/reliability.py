"""Learns each agent's reliability from agreement, with no answer key.

This is Bayesian weighted averaging (BWA; Li, Rubinstein and Cohn, 2019) for open-ended values: weigh the
values by their supporters, weigh the agents by their squared distance from the result, and repeat.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from accord.memory.events import Rated, Rating
from accord.projections.belief.confidence import ALTERNATIVES, CEILING, PRIOR, odds_of, strength_of
from accord.projections.belief.memories import MemoryState
from accord.projections.belief.timeline import Timeline
from accord.projections.loader import EvidenceLoader

PRIOR_REPORTS = 5
"""An agent starts as if it had made this many reports, so that a handful of facts moves it only a little."""
ROUNDS = 25
SOON = 24
"""A change that others revert within this many dispute windows was no change."""


@dataclass
class Votes:
    """The reports that say something about their agents. Values are numbered as they are added."""

    agents: dict[str, int] = field(default_factory=dict)
    votes: list[tuple[int, int]] = field(default_factory=list)
    """Each is the number of a value and the number of an agent."""
    rivals: list[tuple[int, int]] = field(default_factory=list)
    truths: list[float] = field(default_factory=list)
    """For each value: 1 or 0 where it is known, else NaN."""

    def add(self, timeline: Timeline) -> None:
        contests = [pair for pair in timeline.contests if _at_odds(timeline, *pair)]
        known = _known_outcomes(timeline)
        # One agent's unopposed word is no evidence about that agent.
        telling = {*known, *(side for pair in contests for side in pair)}
        number = {}
        for state in timeline.states:
            voters = [agent for agent, support in state.supports.items() if timeline.owns(state, support)]
            if state in telling or len(voters) > 1:
                number[state] = len(self.truths)
                self.truths.append(known.get(state, np.nan))
                self.votes += [(number[state], self.agents.setdefault(a, len(self.agents))) for a in voters]
        self.rivals += [(number[old], number[new]) for old, new in contests]


def _at_odds(timeline: Timeline, one: MemoryState, other: MemoryState) -> bool:
    """Whether two memories are about the same time. A change in the world is held against nobody."""
    old, new = sorted((one, other), key=lambda state: state.valid_from)
    return (
        new.valid_from <= old.last_seen + timeline.trust.window
        and not new.supports.keys() <= old.supports.keys()
    )


def _known_outcomes(timeline: Timeline) -> dict[MemoryState, float]:
    known = {}
    for state in timeline.states:
        change = state.successor
        back = change.successor if change else None
        if (
            change
            and back
            and back.statement == state.statement
            and back.valid_from - change.valid_from <= SOON * timeline.trust.window
            and change.supports.keys().isdisjoint(back.supports)
        ):
            known[change] = 0.0
    for winner, loser in timeline.rulings:
        known[winner] = 1.0
        if winner.valid_from <= loser.last_seen + timeline.trust.window:
            known[loser] = 0.0
    return known


def learn(timelines: Iterable[Timeline], pinned: Mapping[str, float]) -> dict[str, Rating]:
    tally = Votes()
    for timeline in timelines:
        tally.add(timeline)
    if not tally.votes:
        return {}
    value, agent = np.array(tally.votes).T
    side, rival = np.array([*tally.rivals, *(pair[::-1] for pair in tally.rivals)], int).reshape(-1, 2).T
    truths = np.array(tally.truths)
    fixed = np.array([min(pinned.get(name, np.nan), CEILING) for name in tally.agents])
    checked = np.bincount(agent)

    def chances(reliability: NDArray[np.float64]) -> NDArray[np.float64]:
        """The chance that each vote is right."""
        strengths = np.maximum(0, strength_of(np.where(np.isnan(fixed), reliability, fixed)))
        odds = odds_of(np.bincount(value, strengths[agent], len(truths)).astype(np.float64))
        shares = odds / (odds + np.bincount(side, odds[rival], len(truths)) + ALTERNATIVES)
        return np.where(np.isnan(truths), shares, truths)[value]

    def record(right: NDArray[np.float64]) -> NDArray[np.float64]:
        return (np.bincount(agent, right) + PRIOR * PRIOR_REPORTS) / (checked + PRIOR_REPORTS)

    reliability = np.full(len(checked), PRIOR)
    for _ in range(ROUNDS):
        reliability = record(1 - (1 - chances(reliability)) ** 2)
    # Squared error tells agents apart best, but flatters them. So the expected share right is kept.
    right = chances(reliability)
    figures = (record(right), checked, np.bincount(agent, right))
    rows = zip(tally.agents, *(figure.tolist() for figure in figures), strict=True)
    return {
        name: Rating(reliability=round(r, 4), checked=n, right=round(hits, 1)) for name, r, n, hits in rows
    }


# A fit reads all the evidence. At this pace its cost per observation stays the same as the store grows.
GROWTH = 1.1


class ReliabilityUpdater:
    """The last stage of a pass: a new fit, once the evidence has grown enough."""

    def __init__(self) -> None:
        self._tried_at = 0

    def __call__(self, loader: EvidenceLoader, *, judged_any: bool, force: bool) -> Rated | None:
        last = loader.timelines.trust.rated
        if not force and loader.revision <= GROWTH * max(last.fitted_at + 1, self._tried_at):
            return None
        learned = learn((timeline for _, timeline in loader.conflict_groups(contested=False)), last.pinned)
        if not judged_any and learned == last.learned:
            self._tried_at = loader.revision
            return None
        return Rated(fitted_at=loader.revision, learned=learned, pinned=last.pinned)
