"""What a query asks for."""

import re
from dataclasses import dataclass
from datetime import datetime

from accord.memory.times import from_micros
from accord.projections.search.columns import Floats
from accord.projections.search.keywords import Keywords
from accord.projections.search.periods import Period, named_periods
from accord.projections.search.table import Table
from accord.projections.search.terms import terms

_WHEN = re.compile(
    r"\W*(?:(?:since|until|in|on|at|for|by) )?"
    r"(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+(?:[-.:/@]\w+)*")
_LONGEST_NAME = 3
# These words ask for notes without saying what about: "what did the planner report yesterday?"
_ASKING = frozenset(
    terms("say tell report note observe mention happen know find learn anything everything agent")
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    vector: Floats
    unrelated: float
    """The cosine that the model gives to texts with nothing in common."""
    weights: dict[str, float]
    """Each term's rarity, from near 0 to about 1 for a term that one note has."""
    topic: frozenset[str]
    """The terms that say what it is about, rather than whose notes it wants or from when."""
    agents: list[int]
    periods: list[Period]
    asks_when: bool


def read_question(
    text: str, vector: Floats, unrelated: float, now: datetime, table: Table, keywords: Keywords
) -> Question:
    periods, rest = named_periods(text, now, from_micros(table.latest))
    words = _WORD.findall(rest.casefold())
    phrases = {
        " ".join(words[start : start + size])
        for size in range(1, _LONGEST_NAME + 1)
        for start in range(len(words))
    }
    names = sorted(name for name in phrases & table.agents.spellings.keys() if terms(name))
    weights = {term: keywords.rarity(term) for term in terms(text)}
    # Cutting out a time can leave a piece of a word, such as the end of "Monday's".
    topic = (weights.keys() & terms(rest)) - set(terms(" ".join(names))) - _ASKING
    return Question(
        text=text,
        vector=vector,
        unrelated=unrelated,
        weights=weights,
        topic=frozenset(topic),
        agents=[code for name in names for code in table.agents.spellings[name]],
        periods=periods,
        asks_when=bool(_WHEN.match(text)),
    )
