"""Who is speaking, and whether they assert anything."""

import re
from collections.abc import Hashable

from accord.memory.observations import Observation
from accord.projections.text.days import relative_days
from accord.projections.text.normal import normalise, plain
from accord.projections.text.sentences import sentences

# A capital I after a name is a numeral, as in "Elizabeth I" and "Phase I", unless a contraction follows.
_PERSONAL = re.compile(
    r"(?<![\w/.-])(?:[Mm]y|me|myself|[Yy]ou|[Yy]ours?|[Ii](?='[a-z]))(?![\w/-])"
    r"|(?:^|(?<=[.!?:,;] )|(?<=\n)|(?<![\w-])[a-z]{1,20} |\b(?:Today|Yesterday|Now|So|And|But|When|If|Then) )"
    r"[Ii] (?=[a-z])"
)
_PAST_TENSE = re.compile(
    r"\b(?:[a-z]{2,20}[^\We]ed|took|paid|spent|sent|bought|sold|ran|got|made|gave|won|lost)\b", re.I
)
_STATE = re.compile(r"\b(?:is|are|has|have|now)\b|: |=")
_TITLE_WORD = re.compile(r"(?<=\w )(?:My|You|Your)\b")


def is_personal(text: str) -> bool:
    """Whether the text says "I", "my" or "you", and so means something else from another speaker."""
    return bool(_PERSONAL.search(_TITLE_WORD.sub("", plain(text))))


def utterance(observation: Observation) -> Hashable:
    """Equal for notes that surely say the same: "I" only from one agent, and "today" only on one day."""
    text = observation.text
    days = tuple((days.first, days.last) for days in relative_days(text, observation.observed_at))
    return normalise(text), observation.agent if is_personal(text) else None, days


def attributed(one: tuple[str, str], other: tuple[str, str]) -> tuple[str, str]:
    """Two texts, each given with its agent. Where the agents differ, one that says "I" gets its name."""

    def named(text: str, agent: str) -> str:
        ambiguous = one[1] != other[1] and is_personal(text)
        return f"{agent}: {text}" if ambiguous and not text.lower().startswith(f"{agent.lower()}: ") else text

    return named(*one), named(*other)


def only_asks(text: str) -> bool:
    return text.rstrip(" \n\"')").endswith(("?", "？")) and len(sentences(text)) == 1


def recounts(text: str) -> bool:
    """Whether the text tells what happened ("Paid 30 euros") and not how things stand."""
    return bool(_PAST_TENSE.search(text)) and not _STATE.search(text)
