"""Notes of any length. Short ones are judged whole, long ones by the sentences in which they differ."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from accord.consolidator.judge import models
from accord.consolidator.judge.cascade import Cascade, Texts, model_for
from accord.memory.events import Span, Verdict
from accord.projections.text import entities, normalise
from accord.projections.text.english import FUNCTION_WORDS
from accord.projections.text.sentences import clauses, sentences

_SHORT, _LONGEST = 320, 1000  # Characters.
_MOST_COMPARED = 6
_MOST_SOUGHT = 64
_LEAST_OVERLAP = 0.25


@dataclass(frozen=True, slots=True)
class Piece:
    span: Span
    text: str
    normal: str
    words: frozenset[str]


def compare(cascade: Cascade, pairs: Sequence[Texts]) -> list[Verdict]:
    whole = [pair for pair in pairs if read_whole(*pair)]
    found = dict(zip(whole, cascade.verdicts(whole), strict=True))
    return [found.get(pair) or _by_sentences(cascade, *pair) for pair in pairs]


def read_whole(first: str, second: str) -> bool:
    """Two versions of one long note are not, since a changed word would be lost among the equal ones."""
    longest = max(len(first), len(second))
    if longest > _LONGEST or not all(models.fits(model_for(first, second), text) for text in (first, second)):
        return False
    return longest <= _SHORT or {p.normal for p in _pieces(first)}.isdisjoint(
        p.normal for p in _pieces(second)
    )


def _by_sentences(cascade: Cascade, first: str, second: str) -> Verdict:
    if normalise(first) == normalise(second):
        return Verdict("same", 1.0, "values")
    one, other = _pieces(first), _pieces(second)
    own_one, own_other = _unshared(one, other), _unshared(other, one)
    matches = _matches(own_one, own_other)
    verdicts = cascade.verdicts([(a.text, b.text) for a, b in matches])
    judged = [(a, b, verdict) for (a, b), verdict in zip(matches, verdicts, strict=True)]
    same = [(a, b) for a, b, verdict in judged if verdict.relation == "same" and verdict.sure]
    left_one = [piece for piece in own_one if piece not in [a for a, _ in same]]
    left_other = [piece for piece in own_other if piece not in [b for _, b in same]]
    conflicts = [found for found in judged if found[2].relation == "conflict"]
    if conflicts:
        a, b, verdict = max(conflicts, key=lambda found: found[2].probability)
        return replace(
            verdict,
            first_span=_span(a, verdict.first_span, left_one),
            second_span=_span(b, verdict.second_span, left_other),
        )
    for a, b, verdict in judged:
        if verdict.relation == "detail" and verdict.sure:
            left_one = [piece for piece in left_one if piece is not a or verdict.fuller == "first"]
            left_other = [piece for piece in left_other if piece is not b or verdict.fuller == "second"]
    probability = min((verdict.probability for *_, verdict in judged), default=1.0)
    if left_one and left_other:
        return Verdict("unrelated", probability, "sentences")
    if left_one or left_other:
        return Verdict("detail", probability, "sentences", fuller="first" if left_one else "second")
    # The same sentences in another order may be other instructions.
    twins = {b.normal: a.normal for a, b in same}
    in_order = [piece.normal for piece in one] == [twins.get(piece.normal, piece.normal) for piece in other]
    return Verdict("same", probability, "sentences", sure=in_order)


@lru_cache(maxsize=64)
def _pieces(text: str) -> list[Piece]:
    spans = []
    for start, end in sentences(text):
        inner = clauses(text[start:end]) if end - start > _SHORT else [(0, end - start)]
        spans += [(start + left, start + right) for left, right in inner]
    return [_piece(text[start:end], (start, end)) for start, end in spans] or [_piece(text, (0, len(text)))]


def _piece(text: str, span: Span) -> Piece:
    return Piece(span, text, normalise(text), frozenset(re.findall(r"\w+", text.lower())) - FUNCTION_WORDS)


def _unshared(pieces: list[Piece], others: list[Piece]) -> list[Piece]:
    spare = Counter(piece.normal for piece in others)
    own = []
    for piece in pieces:
        spare[piece.normal] -= 1
        if spare[piece.normal] < 0:
            own.append(piece)
    return own


def _matches(one: list[Piece], other: list[Piece]) -> list[tuple[Piece, Piece]]:
    """The few pairs of sentences with the most words in common, each sentence in one pair at most."""
    few, many = sorted((one, other), key=len)
    scored = sorted(
        (
            (len(a.words & b.words) / max(min(len(a.words), len(b.words)), 2), a, b)
            for sought in few[:_MOST_SOUGHT]
            for found in many
            for a, b in [(sought, found) if few is one else (found, sought)]
            if not a.words.isdisjoint(b.words)
        ),
        key=lambda match: -match[0],
    )
    pairs: list[tuple[Piece, Piece]] = []
    for overlap, a, b in scored[: _MOST_SOUGHT * 4]:
        free = all(a is not x and b is not y for x, y in pairs)
        if overlap >= _LEAST_OVERLAP and free and read_whole(a.text, b.text):
            pairs.append((a, b))
    return [pair for pair in pairs if _one_subject(*pair, one[0], other[0])][:_MOST_COMPARED]


def _one_subject(a: Piece, b: Piece, lead_a: Piece, lead_b: Piece) -> bool:
    """In reports on two hosts, "The disk is full" names neither: it is about what each note opens with."""
    named = [{*entities(piece.text)} for piece in (a, b, lead_a, lead_b)]
    openings = [lead.span[0] < piece.span[0] for lead, piece in ((lead_a, a), (lead_b, b))]
    apart = any(openings) and named[2] - named[3] and named[3] - named[2]
    return not apart or any(not name.isalpha() for name in named[0] & named[1])


def _span(piece: Piece, inner: Span | None, unanswered: list[Piece]) -> Span | None:
    if inner:
        return piece.span[0] + inner[0], piece.span[0] + inner[1]
    return piece.span if len(unanswered) > 1 else None
