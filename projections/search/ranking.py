"""The relevant observations for a query, best first, a page at a time."""

import math
from collections.abc import Iterator

import numpy as np

from accord.projections.search.columns import Floats, Mask, Rows, largest
from accord.projections.search.links import LinkSearch
from accord.projections.search.scoring import Scored, Scorer, newest_first

_FIRST_PAGE = 64
_RELEVANT = 0.2  # The evidence that any hit needs, once some hit has shown that the query has an answer.
_HEAD = 24  # The best of a page, which are worth reading as text.


class Ranking:
    """Positions and scores, best first. What `links` has found when iteration begins is among them."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._words = scorer.keywords.matched(dict(zip(scorer.terms, scorer.weights, strict=True)))
        self._unread = scorer.allowed.copy()
        self._answerable = _answerable(int(np.count_nonzero(self._unread)))
        self._first = self._page(_FIRST_PAGE)
        self.links = LinkSearch(scorer, self._first)

    def __iter__(self) -> Iterator[tuple[int, float]]:
        page, size, ceiling = self._first, _FIRST_PAGE, math.inf
        if reached := {row: score for row, score in self.links.found.items() if score > page.get(row, 0)}:
            page = dict(sorted((page | reached).items(), key=lambda hit: -hit[1]))
        while page:
            for row, score in page.items():
                ceiling = min(ceiling, score)
                yield self._scorer.table.positions.values.item(row), ceiling
            self._unread[list(page)] = False
            size *= 4
            page = self._page(size)

    def _page(self, size: int) -> dict[int, float]:
        if not len(rows := _candidates(self._scorer, self._words, self._unread, size)):
            return {}
        scored = self._scorer(rows)
        if size == _FIRST_PAGE and scored.evidence.max() < self._answerable:
            return {}
        self._unread[rows] = False
        return _in_order(self._scorer, rows, scored, min(_RELEVANT, self._answerable))


def _answerable(notes: int) -> float:
    """The evidence that the best note needs. The more notes there are, the closer one comes by chance."""
    return min(0.14 + 0.03 * math.log(max(notes, 1)), 0.36)


def _candidates(scorer: Scorer, words: Floats, unread: Mask, size: int) -> Rows:
    named = scorer.named(slice(None))
    found = []
    for among in (unread,) if named is None else (unread, unread & named):
        found.append(largest(words if among.all() else words * among, size, 0))
        found.append(scorer.vectors.nearest(scorer.query.vector, size, among)[0])
    if named is not None and not scorer.query.topic:
        found.append(np.flatnonzero(unread & named)[-size:])
    rows = np.sort(scorer.around(np.concatenate(found)), axis=None)
    return np.compress(unread[rows] & (np.diff(rows, prepend=-1) > 0), rows)


def _in_order(scorer: Scorer, rows: Rows, scored: Scored, relevant: float) -> dict[int, float]:
    order = np.lexsort((rows, scorer.table.observed.values[rows], scored.scores))[::-1]
    order = order[scored.evidence[order] >= relevant]
    rows, scores = rows[order], scored.scores[order]
    for group in newest_first(scorer, rows[:_HEAD], scores[:_HEAD], scored.matches[order[:_HEAD]]):
        rows[np.sort(group)] = rows[group]
    return dict(zip(rows.tolist(), scores.tolist(), strict=True))
