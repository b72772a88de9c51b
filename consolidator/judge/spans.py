"""From the tagger's score for each token to the part of a note that conflicts."""

from collections.abc import Sequence

from accord.consolidator.judge.models import Token
from accord.memory.events import Span
from accord.projections.text.sentences import clauses

_JOINTS = " \t\n,;-*–—"


def tagged(text: str, tokens: Sequence[Token]) -> Span:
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


def tagged_clauses(text: str, tokens: Sequence[Token]) -> Span:
    """In a later note only the new value is tagged. The clauses that hold it stand or fall with it."""
    start, end = tagged(text, tokens)
    touched = [(left, right) for left, right in clauses(text) if left < end and start < right]
    whole = len(touched) == len(clauses(text))
    return (start, end) if whole or not touched else (touched[0][0], touched[-1][1])


def _within_word(text: str, place: int) -> bool:
    """Scripts from U+0E00 on include those without spaces, where a word would run to the next stop."""
    return all(character.isalnum() and character < "\u0e00" for character in text[place - 1 : place + 1])
