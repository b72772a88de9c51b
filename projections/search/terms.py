"""Text to search terms: stems of words, identifiers whole and in parts, and pairs of ideographs."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

import Stemmer

from accord.projections.text.english import IRREGULAR, STOP_WORDS

# Thai, Lao, kana, Han and Hangul: scripts in which spaces do not set words apart from their neighbours.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"  # Indic vowel signs are not \w.
_EMOJI = "[\u2600-\u27bf\U0001f300-\U0001faff]"
_TOKEN = re.compile(rf"([{_UNSPACED}]+|{_EMOJI})|{_LETTER}+(?:[-_./:@\\]+{_LETTER}+)*(?:\+\+|#)?")
_PIECE = re.compile(rf"{_LETTER}+")
_HUMP = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)|(?<=\d)(?=[A-Za-z])"
)
_CLITIC = re.compile(r"(?<=\w)['’](?:s|re|ve|ll|d|m)\b|\b\w+n['’]t\b", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"([A-Za-z][a-z]*|[0-9]+)(?:'s)?[.,:;?!]?")  # Most words, and quick to read.
_ACCENT = re.compile("[\u0300-\u036f]")

_stemmer, _stemmer_lock = Stemmer.Stemmer("english", 0), threading.Lock()


def terms(text: str) -> list[str]:
    """The terms of `text`, in order."""
    return list(chain.from_iterable(map(_word_terms, text.split())))


def forget_words() -> None:
    _word_terms.cache_clear()


@lru_cache(maxsize=1 << 16)
def _word_terms(word: str) -> tuple[str, ...]:
    if plain := _PLAIN_WORD.fullmatch(word):
        return () if plain[1].lower() in STOP_WORDS else (_stem(plain[1]),)
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", word)))
    found: list[str] = []
    for token in _TOKEN.finditer(_CLITIC.sub("", word)):
        found += [*token[0], *map("".join, pairwise(token[0]))] if token[1] else _token_terms(token[0])
    return tuple(dict.fromkeys(found))


def _token_terms(token: str) -> list[str]:
    pieces = _PIECE.findall(token)
    parts = [part for piece in pieces for part in _HUMP.split(piece)]
    if parts == [token]:
        acronym = len(token) > 1 and token.isupper()  # "US" and "IT" are not "us" and "it".
        return [_stem(token)] if acronym or token.casefold() not in STOP_WORDS else []
    wholes = [token, *re.split(r"[/\\:@]+", token)]
    compound = [whole.casefold() for whole in wholes if not whole.isalnum()]
    return compound + [_stem(part) for part in (*pieces, *parts) if part.casefold() not in STOP_WORDS]


def _stem(word: str) -> str:
    word = word.casefold()
    with _stemmer_lock:
        return str(_stemmer.stemWord(IRREGULAR.get(word, word)))
