"""The form in which two equal texts are surely one statement."""

import re
import unicodedata

_PLAIN_MARKS = str.maketrans("‘’“”‐‑−", "''\"\"---")
_PIECE = re.compile(r"`[^`]{0,200}`|\"[^\"]{0,200}\"|\S+")
_WORD = re.compile(r"[(\[]?([^\W\d_]+)(?:'[^\W\d_]{1,2})?[)\]]?[,;:.!?]?")
_LAST_STOP = re.compile(r"(?<=[^\s.!])[.!。]$")
_LONGEST_SYMBOL = 3


def plain(text: str) -> str:
    """The text with straight quotes and hyphens. Every character keeps its place."""
    return text.translate(_PLAIN_MARKS)


def normalise(text: str) -> str:
    """Drop spacing, the last full stop and the case of ordinary words.

    Case stays wherever it can carry meaning: in units, flags, paths, identifiers and quotations.
    """
    spaced = _LAST_STOP.sub("", " ".join(plain(unicodedata.normalize("NFC", text)).split()))

    def fold(piece: re.Match[str]) -> str:
        word = None if piece[0].islower() else _WORD.fullmatch(piece[0])
        if not word or not (word[1].istitle() or word[1].isupper() or word[1].islower()):
            return piece[0]
        after_number = spaced[max(piece.start() - 2, 0) : piece.start()].strip().isdigit()
        return piece[0] if after_number and len(word[1]) <= _LONGEST_SYMBOL else piece[0].lower()

    return _PIECE.sub(fold, spaced)
