"""One note, read once: its typed values and its words."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import Stemmer

from accord.consolidator.judge.models import Tokens, in_vocabulary, read_tokens
from accord.memory.forks import cached_property
from accord.projections.models.network import Floats, product, unit
from accord.projections.text.english import FUNCTION_WORDS
from accord.projections.text.language import is_english
from accord.projections.text.names import opens_sentence
from accord.projections.text.normal import normalise, plain
from accord.projections.text.values import Value, values

_WORD = re.compile(r"(?:[A-Z]\.){2,}|n't\b|[^\W\d_]+?(?=n't\b)|[a-z]+(?=[A-Z])|[^\W\d_]+")
_FIRST_WORD_ID = 1996  # The vocabulary lists words by falling frequency from here on.
_RAREST = 60_000


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """Lower case, without accents."""
    spelling: str
    """Upper case if it is an acronym."""
    stem: str
    start: int
    end: int
    content: bool
    capital: bool
    opening: bool


class Note:
    def __init__(self, text: str) -> None:
        self.text = plain(text)
        self.values: list[Value] = list(values(self.text))
        taken = {place for v in self.values if v.kind != "identifier" for place in range(v.start, v.end)}
        stem = Stemmer.Stemmer("english", 0).stemWord
        self.words: list[Word] = []
        for found in _WORD.finditer(self.text):
            if found.start() not in taken:
                word = "not" if found[0] == "n't" else _bare(found[0])
                opening = opens_sentence(self.text, found.start())
                capital = found[0][0].isupper() and word != "i"
                content = word not in FUNCTION_WORDS or (capital and not opening)
                spelling = word.upper() if found[0].isupper() else word
                self.words.append(Word(word, spelling, stem(word), *found.span(), content, capital, opening))
        self.stems = {word.stem for word in self.words}
        self.spellings = {word.spelling for word in self.words}
        self.short_forms = _short_forms(self.words)

    @cached_property
    def normal(self) -> str:
        return normalise(self.text)

    @cached_property
    def english(self) -> bool:
        return is_english(self.text, in_vocabulary)

    @cached_property
    def meaning(self) -> "Meaning":
        return Meaning(self, read_tokens(self.text))


class Meaning:
    """What the small model makes of a note: unit vectors for the whole, and for each word."""

    def __init__(self, note: Note, tokens: Tokens) -> None:
        self.whole = unit(tokens.vectors.mean(axis=0))
        starts, ends = np.array(tokens.offsets).T
        spans = np.array([(word.start, word.end) for word in note.words]).reshape(-1, 2)
        inside = ((starts < spans[:, 1:]) & (ends > spans[:, :1])).astype(np.float32)
        self.words = unit(product(inside, tokens.vectors)).astype(np.float16)
        ranks = inside @ (np.array(tokens.ids, np.float32) - _FIRST_WORD_ID).clip(1)
        ranks[inside.sum(axis=1) != 1] = _RAREST
        self.rarity: Floats = np.log1p(ranks / 100) / np.log1p(np.float32(_RAREST / 100))
        """From 0 for "the" to 1 for a word that the vocabulary lacks."""


@lru_cache(maxsize=4096)
def read(text: str) -> Note:
    return Note(text)


def _short_forms(words: list[Word]) -> dict[str, range]:
    """What runs of words may be cut or joined to: "pull request" to "PR", "log in" to "login"."""
    forms = {}
    for start, (word, after) in enumerate(pairwise(words)):
        forms[word.text + after.text] = range(start, start + 2)
        initials = ""
        for end, last in enumerate(words[start : start + 6] if word.content else [], start + 1):
            initials += last.text[:1].upper() if last.content else ""
            if len(initials) > 1:
                forms.setdefault(initials, range(start, end))
    return forms


def _bare(word: str) -> str:
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    return word.lower().replace(".", "")
