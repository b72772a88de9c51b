"""Cutting a note into sentences, and into the clauses that may each hold a fact."""

import re

from accord.memory.events import Span
from accord.projections.text.english import FUNCTION_WORDS

_TITLES = "".join(
    rf"(?<!\b{title}\.)"
    for title in ["Dr", "Mr", "Mrs", "Ms", "Prof", "St", "Mt", "No", "vs", "Jr", "Sr", "Inc", "Co", "Ltd"]
)
_SENTENCE_END = rf"(?<=[.!?])(?<!\b[A-Za-z]\.){_TITLES} +(?![a-z]\w*[ ,])|(?<=[。！？])|\n"
_SENTENCE_BREAK = re.compile(_SENTENCE_END)
_CLAUSE_BREAK = re.compile(
    rf"{_SENTENCE_END}|[;,] (?:(?:and|but|so) )?|[；，]| [-–—|] | (?=\w{{1,40}}=)| \(|\)(?= |\.|$)"
    r"| (?:and|but|plus) | (?=(?:with|because|since|which|who|where|while|whereas|although|due to) )"
)
_LOWER_WORD = re.compile(r"(?<![\w-])[a-z]\w*")
_FIELD = re.compile(r"[:=]")


def sentences(text: str) -> list[Span]:
    return _pieces(text, _SENTENCE_BREAK)


def clauses(text: str) -> list[Span]:
    """The text cut at every joint, except before a bare name or number after a comma: "Austin, Texas"."""
    spans: list[Span] = []
    for start, end in _pieces(text, _CLAUSE_BREAK):
        apposed = spans and text[spans[-1][1] : start] == ", " and not _says_something(text[start:end])
        if apposed and not text.startswith((",", " and "), end):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _says_something(piece: str) -> bool:
    return bool(_FIELD.search(piece)) or any(
        word not in FUNCTION_WORDS for word in _LOWER_WORD.findall(piece)
    )


def _pieces(text: str, breaks: re.Pattern[str]) -> list[Span]:
    edges = [0, *(edge for found in breaks.finditer(text) for edge in found.span()), len(text)]
    spans = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        piece = text[start:end]
        if any(map(str.isalnum, piece)):
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans
