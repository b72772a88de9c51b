"""Names and identifiers."""

import re
from collections.abc import Iterator
from itertools import groupby

from accord.projections.text.english import FUNCTION_WORDS
from accord.projections.text.normal import plain

TOKEN = re.compile(
    r"(?:(?<![\w/])(?:~?/|\.{1,2}/|--?(?=[a-zA-Z])|[#@.]))?\w+(?:(?:://|::|[-./@\\])\w+)*(?:\+\+|#)?"
)
_CODE_MARK = re.compile(r"[_/@#\\+:]|^[-.]|\w\w\.\w\w|^[a-z]+[A-Z]")
_MEASURE = re.compile(r"[\d.]+-?[^\W\d]*|[\d./-]+")
_LINKS = frozenset({"of", "de", "del", "da", "di", "la", "van", "von", "der", "bin"})
_OPENERS = frozenset(
    {"hey", "hi", "hello", "thanks", "yes", "yeah", "oh", "wow", "ok", "okay", "please", "now", "today"}
)
_NAME_GAP = re.compile(r" |'| & ")
_LONGEST = 100


def is_identifier(token: str) -> bool:
    """Whether a token is written for a machine: db-01, /var/log, max_size, getUser, #4411."""
    if _MEASURE.fullmatch(token[:_LONGEST]):
        return False
    return any(map(str.isdigit, token)) or bool(_CODE_MARK.search(token))


def opens_sentence(text: str, start: int) -> bool:
    """Whether a capital at `start` may be owed to its place alone."""
    before = text[max(start - 4, 0) : start].rstrip(" \"'(*-")
    return not before or before[-1] in ".!?:\n"


def entities(text: str) -> list[str]:
    """The names and identifiers in a text, in lower case, each once."""
    text = plain(text)
    tokens = list(TOKEN.finditer(text))
    found = [token[0] for token in tokens if is_identifier(token[0]) or _is_compound(token[0])]
    for run in _capitalised_runs(text, tokens):
        found += _names(run, opens_sentence(text, run[0].start()))
    return list(dict.fromkeys(name.lower() for name in found if 1 < len(name) <= _LONGEST))


def _is_compound(token: str) -> bool:
    """billing-db is one; up-to-date and auto-generated are only words."""
    parts = token.split("-")
    return (
        len(parts) > 1
        and token.islower()
        and all(part.isalpha() and part not in FUNCTION_WORDS for part in parts)
        and not token.endswith(("ed", "ly"))
    )


def _capitalised_runs(text: str, tokens: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    run: list[re.Match[str]] = []
    for token in tokens:
        word = token[0]
        if run and not _continues(text, run[-1], token):
            yield run
            run = []
        if (word[0].isupper() and not is_identifier(word)) or (run and word in _LINKS):
            run.append(token)
        elif run:
            yield run
            run = []
    if run:
        yield run


def _continues(text: str, last: re.Match[str], token: re.Match[str]) -> bool:
    gap = text[last.end() : token.start()]
    return bool(_NAME_GAP.fullmatch(gap)) or (gap == ". " and len(last[0]) == 1 and last[0] != "I")


def _names(run: list[re.Match[str]], opening: bool) -> Iterator[str]:
    """The whole name, then its parts: "CEO of Acme" names Acme, and "Customer Ada Moss" names Ada Moss."""
    named = [place for place, token in enumerate(run) if not _is_ordinary(token[0])]
    if not named:
        return
    run = run[named[0] : named[-1] + 1]
    parts = [list(part) for link, part in groupby(run, lambda token: token[0] in _LINKS) if not link]
    if opening and named[0] == 0 and len(parts[0]) > 2:
        parts.append(parts[0][1:])
    for part in (run, *parts):
        yield part[0].string[part[0].start() : part[-1].end()]


def _is_ordinary(word: str) -> bool:
    acronym = len(word) > 1 and word.isupper()
    return not acronym and (word.lower() in FUNCTION_WORDS or word.lower() in _OPENERS or word in _LINKS)
