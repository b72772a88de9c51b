"""How well an observation answers a query. Scores are on the scale of a cosine."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accord.memory.times import to_micros
from accord.projections.models.network import product
from accord.projections.search.columns import Column, Floats, Mask, Rows
from accord.projections.search.keywords import Keywords, Trait
from accord.projections.search.query import ParsedQuery
from accord.projections.search.table import NONE, Table
from accord.projections.search.vectors import VectorIndex
from accord.settings import Signal

Scores = NDArray[np.floating[Any]]

WORDS = 0.4  # For a term that no other note has.
_NEARBY_WORD = 0.6  # The share of that for a term within two notes in the session.
_NEIGHBOUR, _ANSWER = 0.2, 0.5  # How far a note moves up to a better neighbour, or to a question before it.
_AGENT, _PERIOD, _DATED = 0.2, 0.3, 0.15
_LENGTH, _ONLY_ASKS = 0.07, 0.05
_DAY = 86_400e6
_DAYS_EARLY, _DAYS_LATE = 1.5, 7  # Things are reported after they happen more often than before.

_COVERAGE = 0.4  # What having all of the query's words adds to the evidence of relevance.


@dataclass(frozen=True, slots=True)
class Scored:
    scores: Scores
    evidence: Scores
    """How strongly each row seems to be about the query at all."""
    matches: Mask
    """For each row, which of the scorer's `terms` it has."""


class Scorer:
    def __init__(
        self,
        table: Table,
        keywords: Keywords,
        vectors: VectorIndex,
        query: ParsedQuery,
        allowed: Mask,
        signals: Collection[Signal],
    ) -> None:
        self.table, self.keywords, self.vectors = table, keywords, vectors
        self.query, self.allowed, self.signals = query, allowed, signals
        self.terms = [term for term in query.weights if keywords.postings.count(term)]
        self.weights = np.array([query.weights[term] * ("words" in signals) for term in self.terms])
        self.whole = sum(query.weights[term] for term in query.topic or query.weights) or 1

    def __call__(self, rows: Rows) -> Scored:
        around = self.around(rows)
        involved, places = np.unique(around, return_inverse=True)
        places = places.reshape(around.shape)
        matches = self.matches(involved)
        coverage = self.coverage(matches)
        cosines = self.meaning(self.query.vector, involved)
        # Until a note is embedded, its words stand in for its meaning.
        cosines = np.where(np.isnan(cosines), 0.7 * np.sqrt(coverage), cosines)
        brevity = self.keywords.brevity(involved)
        direct = cosines + WORDS * brevity * self.weigh(matches)
        evidence = cosines + _COVERAGE * coverage

        itself, before, after = places[:3]
        nearby = self.weigh(matches[places].any(axis=0) & ~matches[itself])
        scores = direct[itself] + WORDS * _NEARBY_WORD * brevity[itself] * nearby
        answers = self.keywords.have(Trait.ASKS, around[1])
        scores += np.where(answers, _ANSWER, _NEIGHBOUR) * np.maximum(direct[before] - scores, 0)
        scores += _NEIGHBOUR * np.maximum(direct[after] - scores, 0)
        evidence = np.maximum(evidence[itself], answers * _ANSWER * evidence[before])
        if not self.query.topic and (named := self.named(rows)) is not None:
            evidence = np.maximum(evidence, named)
        return Scored(scores + self._priors(rows), evidence, matches[itself])

    def around(self, rows: Rows) -> Rows:
        """The rows, then those one before, one after, two before and two after; or the nearest to that."""
        if "context" not in self.signals:
            return np.stack([rows] * 3)

        def step(start: Rows, links: Column) -> Rows:
            linked = links.values[start]
            return np.where((linked != NONE) & self.allowed[linked], linked, start)

        before, after = step(rows, self.table.previous), step(rows, self.table.next)
        return np.stack(
            [rows, before, after, step(before, self.table.previous), step(after, self.table.next)]
        )

    def matches(self, rows: Rows) -> Mask:
        found = np.empty((len(rows), len(self.terms)), np.bool_)
        for place, term in enumerate(self.terms):
            found[:, place] = self.keywords.postings.has(term, rows)
        return found

    def weigh(self, matches: Mask) -> Scores:
        return product(matches.astype(np.float64), self.weights)

    def coverage(self, matches: Mask) -> Scores:
        """The share of the query's words, by rarity."""
        share: Scores = np.minimum(self.weigh(matches) / self.whole, 1)
        return share

    def meaning(self, vector: Floats, rows: Rows) -> Scores:
        """Cosines, moved so that unrelated texts score 0 whatever the model; NaN where there is none."""
        if "meaning" not in self.signals:
            return np.full(len(rows), np.nan)
        unrelated = self.query.unrelated
        return (self.vectors.cosines(vector, rows) - unrelated) / (1 - unrelated)

    def named(self, rows: Rows | slice) -> Mask | None:
        """Which rows are by the agents and from the times that the query names, if it names any."""
        tests = []
        if self.query.agents and "agent" in self.signals:
            tests.append(self._by_named_agent(rows))
        if self.query.periods and "time" in self.signals:
            observed = self.table.observed.values[rows]
            spans = [(to_micros(start), to_micros(end)) for start, end in self.query.periods]
            tests.append(np.any([(observed >= start) & (observed < end) for start, end in spans], axis=0))
        return np.logical_and.reduce(tests) if tests else None

    def _by_named_agent(self, rows: Rows | slice) -> Mask:
        agents = self.table.agents.column.values[rows]
        return np.isin(agents, self.query.agents, kind="sort")

    def focus(self, rows: Rows) -> Scores:
        """The credit for being by an agent, or from a time, that the query names."""
        credit = np.zeros(len(rows))
        if "agent" in self.signals and self.query.agents:
            credit += _AGENT * self._by_named_agent(rows)
        if "time" in self.signals:
            credit += _PERIOD * self._timeliness(rows)
        return credit

    def _priors(self, rows: Rows) -> Scores:
        keywords, priors = self.keywords, self.focus(rows)
        if "time" in self.signals and self.query.asks_when:
            priors += _DATED * keywords.have(Trait.DATED, rows)
        if "substance" in self.signals:
            length = np.log((keywords.lengths.values[rows] + 1) / (keywords.mean_length + 1))
            priors += _LENGTH * length.clip(-1, 0.7) - _ONLY_ASKS * keywords.have(Trait.ENDS_ASKING, rows)
        return priors

    def _timeliness(self, rows: Rows) -> Scores:
        """1 within a period that the query names, fading on either side."""
        observed, best = self.table.observed.values[rows], np.zeros(len(rows))
        for start, end in self.query.periods:
            early, late = (to_micros(start) - observed) / _DAY, (observed - to_micros(end)) / _DAY
            best = np.maximum(best, np.exp(-np.maximum(early / _DAYS_EARLY, late / _DAYS_LATE).clip(0, 50)))
        return best


_EQUAL = 0.01  # Scores this close differ by chance.
_RESTATED = 0.3  # How much a changed value can move the score of a note that has all of the query's words.


def newest_first(scorer: Scorer, rows: Rows, scores: Scores, matches: Mask) -> list[Rows]:
    """Groups of places in `rows`, which is best first, that answer alike. Each group is newest first."""
    if len(rows) < 2 or "recency" not in scorer.signals:
        return []
    slack = (_EQUAL + _RESTATED * scorer.coverage(matches) ** 2).tolist()
    focus = scorer.focus(rows).round(1).tolist()

    @cache
    def words(place: int) -> list[str]:
        return scorer.table.text(rows[place]).casefold().rstrip(". ").split()

    best = scores.tolist()
    groups: dict[tuple[bytes, float], list[list[int]]] = {}
    for place, matched in enumerate(matches):
        peers = groups.setdefault((matched.tobytes(), focus[place]), [])
        for group in peers:
            gap = best[group[0]] - best[place]
            if gap <= _EQUAL or (gap <= slack[place] and _differ_in_value(words(group[0]), words(place))):
                group.append(place)
                break
        else:
            peers.append([place])
    alike = [np.array(group) for peers in groups.values() for group in peers if len(group) > 1]
    observed = scorer.table.observed.values
    return [group[np.lexsort((rows[group], observed[rows[group]]))[::-1]] for group in alike]


def _differ_in_value(one: list[str], other: list[str]) -> bool:
    """Whether two sentences open alike and then differ in one stretch, with most of the shorter shared."""
    if len(one) < 2 or one[:2] != other[:2]:
        return False
    opening = _shared_start(one, other)
    ending = _shared_start(one[opening:][::-1], other[opening:][::-1])
    return 2 * (opening + ending) >= min(len(one), len(other))


def _shared_start(one: list[str], other: list[str]) -> int:
    differing = (
        place for place, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs
    )
    return next(differing, min(len(one), len(other)))
