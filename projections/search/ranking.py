"""The relevant observations for a question, best first, a page at a time."""

import math
from collections.abc import Iterator

import numpy as np

from accord.projections.search.columns import Floats, Mask, Rows, largest
from accord.projections.search.hops import Ended, linked
from accord.projections.search.recency import newest_first
from accord.projections.search.scoring import Scored, Scorer

_FIRST_PAGE = 64
_RELEVANT = 0.2  # The evidence that any hit needs, once some hit has shown that the question has an answer.
_HEAD = 24  # The best of a page, which are worth reading as text.


def ranked(scorer: Scorer, ended: Ended) -> Iterator[tuple[int, float]]:
    words = scorer.keywords.matched(dict(zip(scorer.terms, scorer.weights, strict=True)))
    unread = scorer.allowed.copy()
    answerable = _answerable(int(np.count_nonzero(unread)))
    size, ceiling = _FIRST_PAGE, math.inf
    while len(rows := _candidates(scorer, words, unread, size)):
        scored = scorer(rows)
        if size == _FIRST_PAGE and scored.evidence.max() < answerable:
            return
        page = _in_order(scorer, rows, scored, min(_RELEVANT, answerable))
        if not page:
            return
        if size == _FIRST_PAGE and "graph" in scorer.signals:
            reached = {row: s for row, s in linked(scorer, page, ended).items() if s > page.get(row, 0)}
            page = dict(sorted((page | reached).items(), key=lambda hit: -hit[1]))
        for row, score in page.items():
            ceiling = min(ceiling, score)
            yield row, ceiling
        unread[rows] = unread[list(page)] = False
        size *= 4


def _answerable(notes: int) -> float:
    """The evidence that the best note needs. The more notes there are, the closer one comes by chance."""
    return min(0.14 + 0.03 * math.log(max(notes, 1)), 0.36)


def _candidates(scorer: Scorer, words: Floats, unread: Mask, size: int) -> Rows:
    named = scorer.named(slice(None))
    found = []
    for among in (unread,) if named is None else (unread, unread & named):
        found.append(largest(words if among.all() else words * among, size, 0))
        found.append(scorer.vectors.nearest(scorer.question.vector, size, among)[0])
    if named is not None and not scorer.question.topic:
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
