"""Finds the notes that may be in the same words, or make the same claim, in a few bytes for each."""

import re
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np

from accord.memory.observations import Claim, Observation
from accord.projections.search.columns import Column, Rows
from accord.projections.search.table import Table
from accord.projections.text import claim_key

_NOT_LETTERS = re.compile(r"\W+")
_ASCII_MARKS = bytes(code for code in range(128) if _NOT_LETTERS.match(chr(code)))


def _digest(key: Hashable) -> int:
    return hash(key) & 0xFFFFFFFF


def _text_digest(text: str, claimed: bool) -> int:
    """Equal for any two texts that `normalise` makes equal, and far quicker."""
    folded = unicodedata.normalize("NFC", text).casefold()
    letters = folded if folded.isascii() else _NOT_LETTERS.sub("", folded)
    return _digest((letters.encode().translate(None, _ASCII_MARKS), claimed))


class ExactMatchIndex:
    """Digests collide, so the caller compares the notes that it is given."""

    def __init__(self) -> None:
        self.claimed = Column(np.bool_)
        self._texts = Column(np.uint32)
        self._topics, self._claims = Column(np.uint32), Column(np.uint32)

    @property
    def nbytes(self) -> int:
        return 5 * len(self._texts) + 8 * len(self._claims)

    def extend(self, observations: Sequence[Observation]) -> None:
        self.claimed.extend([observation.claim is not None for observation in observations])
        self._texts.extend(
            [_text_digest(observation.text, observation.claim is not None) for observation in observations]
        )

    def with_text(self, text: str, claimed: bool) -> Rows:
        return np.flatnonzero(self._texts.values == _text_digest(text, claimed))

    def with_claim(self, table: Table, claim: Claim, any_value: bool) -> Rows:
        self._read_claims(table)
        key = claim_key(claim)
        column, wanted = (self._topics, key[0]) if any_value else (self._claims, key)
        return np.flatnonzero((column.values == _digest(wanted)) & self.claimed.values)

    def _read_claims(self, table: Table) -> None:
        """Only when a pass asks, since a claim's key is slow to work out and recall needs none."""
        first = len(self._claims)
        for column in (self._topics, self._claims):
            column.extend(np.zeros(len(self.claimed) - first))
        for row in first + np.flatnonzero(self.claimed.values[first:] & table.alive.values[first:]):
            if claim := table[int(row)].claim:
                key = claim_key(claim)
                self._claims.values[row] = _digest(key)
                self._topics.values[row] = 0 if claim.many else _digest(key[0])
