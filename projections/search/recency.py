"""Of two notes that answer alike, the newer leads, whether or not the judge has linked them."""

from functools import cache

import numpy as np

from accord.projections.search.columns import Mask, Rows
from accord.projections.search.scoring import Scorer, Scores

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
