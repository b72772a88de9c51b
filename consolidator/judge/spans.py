"""From the tagger's score for each token to the part of a note that conflicts."""

import re
from collections.abc import Sequence

from accord.consolidator.judge.figures import own_values
from accord.consolidator.judge.models import Token
from accord.memory.events import Span
from accord.projections.text.english import STOP_WORDS
from accord.projections.text.sentences import clauses

_JOINTS = " \t\n,;-*–—"
_BULLET = re.compile(r"[-*•] +(?=\S)")
_WORD = re.compile(r"\S+")


def clashing(text: str, other: str, tokens: Sequence[Token]) -> Span:
    """The clauses that hold the tagged words, or just those words if the clauses hold another value."""
    start, end = _tagged(text, tokens)
    parts = clauses(text)
    touched = [(left, right) for left, right in parts if left < end and start < right]
    if 0 < len(touched) < len(parts):
        left, right = touched[0][0], touched[-1][1]
        besides = (value for value in own_values(text, other) if value.end <= start or end <= value.start)
        if not any(left <= value.start < right for value in besides):
            marker = _BULLET.match(text, left)
            return marker.end() if marker else left, right
    content = [word for word in _WORD.finditer(text, start, end) if word[0].lower() not in STOP_WORDS]
    return (content[0].start(), content[-1].end()) if content else (start, end)


def _tagged(text: str, tokens: Sequence[Token]) -> Span:
    """The run of tokens with the highest total, in whole words. It is the likeliest single span."""
    best, run = (tokens[0].clash, 0, 0), (0.0, 0)
    for place, token in enumerate(tokens):
        run = (run[0] + token.clash, run[1]) if run[0] > 0 else (token.clash, place)
        best = max(best, (*run, place))
    start, end = tokens[best[1]].start, tokens[best[2]].end
    piece = text[start:end]
    if piece.strip(_JOINTS):
        start, end = end - len(piece.lstrip(_JOINTS)), start + len(piece.rstrip(_JOINTS))
    while start > 0 and _within_word(text, start):
        start -= 1
    while end < len(text) and _within_word(text, end):
        end += 1
    return start, end


def _within_word(text: str, place: int) -> bool:
    """Scripts from U+0E00 on include those without spaces, where a word would run to the next stop."""
    return all(character.isalnum() and character < "\u0e00" for character in text[place - 1 : place + 1])
