"""Whether a text is in English, which decides the model that judges it."""

import re
from collections.abc import Callable

from accord.projections.text.english import FUNCTION_WORDS, words
from accord.projections.text.names import TOKEN, is_identifier, opens_sentence

_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")
# Function words that English shares with its neighbours are no evidence.
_ONLY_ENGLISH = FUNCTION_WORDS - words(
    "a an am as do he i in is me no of on so to s t d m re ve ll via per was will had has her for at over "
    "under till all my we by be us on non before"
)
_MARGIN, _TERSE_MARGIN = 5.0, 12.0  # By how much another language must lead English, in log-likelihood.


def is_english(text: str, in_vocabulary: Callable[[str], bool]) -> bool:
    """Names and identifiers belong to no language, so only the other words are asked."""
    if len(_OTHER_SCRIPT.findall(text)) > 0.2 * sum(map(str.isalpha, text)):
        return False
    asked = [
        token[0].lower()
        for token in TOKEN.finditer(text)
        if token[0][0].isalpha()
        and not is_identifier(token[0])
        and (token[0].islower() or (opens_sentence(text, token.start()) and len(token[0]) < 4))
        and "=" not in (text[token.start() - 1], text[token.end() : token.end() + 1])
    ]
    if not asked or "n't" in text or sum(word in _ONLY_ENGLISH for word in asked) >= max(1, len(asked) / 10):
        return True
    strange = [
        word for word in asked if word not in FUNCTION_WORDS and (len(word) < 4 or not in_vocabulary(word))
    ]
    if len(strange) <= len(asked) / 3:
        return True
    import py3langid

    # One or two rare words, such as "kayaking" or "sdist", are seldom a reason to load another model.
    terse = len({*strange}) <= 2 and all(map(str.isascii, asked))
    ranking = py3langid.rank(f" {' '.join(asked)} ")
    return bool(dict(ranking)["en"] > ranking[0][1] - (_TERSE_MARGIN if terse else _MARGIN))
