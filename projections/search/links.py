"""Following links, for a query that no one note answers.

"Who is on call for the service that uses db-7?" matches "checkout uses db-7". That note names checkout,
and of the notes on checkout, "Ada is on call for checkout" fits what is left of the query.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from accord.memory.observations import Observation
from accord.projections.search.columns import Floats, Mask, Rows
from accord.projections.search.graph import has_name, holders, names_in, object_of, whole_names
from accord.projections.search.scoring import WORDS, Scorer, Scores, newest_first
from accord.projections.search.terms import terms
from accord.projections.text import is_personal

_HOPS, _BEAM = 3, 3
_ANSWERED = 0.9  # A note with this share of the query's words needs no other.
# A path starts at a note that is nearly the best and has a rare word of the query.
_NEARLY_BEST, _RARE = 0.8, 0.5
_LONGEST, _MOST_NAMES = 16, 4  # A note with more terms, or names, is no link between two things.
_LATEST, _PER_NAME = 500, 5  # The notes scored for one name, and the notes followed.
# A step keeps a share of its path's score: more if the note is about the name, or fits the query.
_LINKED, _ABOUT, _MOST = 0.4, 0.3, 0.97
_OLDER = 0.7  # The share left to a note that a newer one restates.


@dataclass(frozen=True, slots=True)
class _Path:
    row: int
    score: float
    matched: Mask
    """The query's terms that some note on the path has."""
    rest: Floats
    """The query's vector, less what the earlier notes on the path have answered."""
    used: frozenset[str]
    """The terms of the query and of the names that led here."""
    links_left: int
    """How many more hops may follow: one for each word of the query that the first note lacks."""


class LinkSearch:
    """A beam search from the best direct matches. The caller takes it one hop at a time."""

    def __init__(self, scorer: Scorer, best: dict[int, float]) -> None:
        self.found: dict[int, float] = {}
        """The score of each row that a link has led to."""
        self._scorer = scorer
        self._hops_left = _HOPS
        starts = _starts(scorer, best) if best and "graph" in scorer.signals else []
        self._visited = {path.row for path in starts}
        self._paths = self._usable(starts)

    @property
    def frontier(self) -> list[int]:
        """The positions that the next hop would start from. Empty once the search is over."""
        return [self._scorer.table.positions.values.item(path.row) for path in self._paths]

    def hop(self, without: Collection[int]) -> None:
        """Follow the links in the frontier, except those at some positions."""
        starts = [path for path, at in zip(self._paths, self.frontier, strict=True) if at not in without]
        steps = [step for path in starts[:_BEAM] for step in _steps(self._scorer, path, self._visited)]
        paths = []
        for step in sorted(steps, key=lambda step: -step.score):
            if step.row not in self._visited:
                self._visited.add(step.row)
                self.found[step.row] = step.score
                if step.links_left > 0:
                    paths.append(step)
        self._hops_left -= 1
        self._paths = self._usable(paths) if self._hops_left else []

    def _usable(self, paths: list[_Path]) -> list[_Path]:
        return [path for path in paths[: 2 * _BEAM] if _is_link(self._scorer, path.row)]


def _starts(scorer: Scorer, best: dict[int, float]) -> list[_Path]:
    rows, scores = (np.array(list(column)[: 2 * _BEAM]) for column in (best, best.values()))
    matches = scorer.matches(rows)
    if scorer.coverage(matches)[0] >= _ANSWERED:
        return []
    rarest = (scorer.weights * matches).max(axis=1, initial=0)
    starts = np.flatnonzero((scores >= _NEARLY_BEST * scores[0]) & (rarest >= _RARE))
    scores = _favouring_newer(scorer, rows, scores, matches)
    vector, query_terms = scorer.query.vector, frozenset(scorer.query.weights)
    return [
        _Path(
            int(rows[at]), float(scores[at]), matches[at], vector, query_terms, _lacking(scorer, matches[at])
        )
        for at in starts
        if _is_named(scorer.table[rows[at]], query_terms)
    ]


def _lacking(scorer: Scorer, matched: Mask) -> int:
    return len(scorer.query.topic.difference(compress(scorer.terms, matched)))


def _is_named(observation: Observation, query_terms: frozenset[str]) -> bool:
    """Whether the query names, in full, something that the note is about. A shared word is not enough."""
    subjects = [
        terms(observation.text)[:1],
        *map(terms, [*names_in(observation), object_of(observation) or ""]),
    ]
    return any(subject and query_terms.issuperset(subject) for subject in subjects)


def _is_link(scorer: Scorer, row: int) -> bool:
    """Whether a note plainly states something. Talk and long reports name things without joining them."""
    if scorer.keywords.lengths.values[row] > _LONGEST:
        return False
    text = scorer.table.text(row)
    return not (is_personal(text) or "?" in text or "!" in text)


def _steps(scorer: Scorer, path: _Path, visited: set[int]) -> Iterator[_Path]:
    observation = scorer.table[path.row]
    names = {
        name
        for name in (*names_in(observation), object_of(observation))
        if name and set(terms(name)) - path.used
    }
    names = set(whole_names(names))
    if not 0 < len(names) <= _MOST_NAMES:
        return
    rest = path.rest
    for window in scorer.vectors.of(path.row):
        rest = rest - (rest @ window) * window
    for name in sorted(names):
        rows = holders(scorer.keywords, name, _LATEST)
        rows = np.array([row for row in rows[scorer.allowed[rows]].tolist() if row not in visited], np.intp)
        if len(rows):
            yield from _through(scorer, replace(path, rest=rest), name, rows)


def _through(scorer: Scorer, path: _Path, name: str, rows: Rows) -> Iterator[_Path]:
    matches = scorer.matches(rows)
    meaning = scorer.meaning(path.rest, rows)
    fit = np.where(np.isnan(meaning), 0, meaning) + WORDS * scorer.weigh(matches & ~path.matched)
    shares = _LINKED + _ABOUT * ~scorer.keywords.end_on(name, rows) + fit
    likely = np.argsort(-shares)[:_PER_NAME]
    best = likely[[has_name(scorer.table[row], name) for row in rows[likely].tolist()]]
    shares = _favouring_newer(scorer, rows[best], shares[best], matches[best])
    shares *= _MOST / shares.max(initial=_MOST)
    used, left = path.used | set(terms(name)), path.links_left - 1
    for at, share in zip(best.tolist(), shares.tolist(), strict=True):
        yield _Path(int(rows[at]), path.score * share, path.matched | matches[at], path.rest, used, left)


def _favouring_newer(scorer: Scorer, rows: Rows, scores: Scores, matches: Mask) -> Scores:
    favoured = scores.copy()
    for group in newest_first(scorer, rows, scores, matches):
        favoured[group] = scores[group].max() * _OLDER ** np.arange(len(group))
    return favoured
