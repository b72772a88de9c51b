"""Who is speaking, and whether they assert anything."""

import re

from accord.projections.text.normal import normalise, plain

# A capital I after a name is a numeral, as in "Elizabeth I" and "Phase I", unless a contraction follows.
_PERSONAL = re.compile(
    r"(?<![\w/.-])(?:[Mm]y|me|myself|[Yy]ou|[Yy]ours?|[Ii](?='[a-z]))(?![\w/-])"
    r"|(?:^|(?<=[.!?:,;] )|(?<=\n)|(?<![\w-])[a-z]{1,20} |\b(?:Today|Yesterday|Now|So|And|But|When|If|Then) )"
    r"[Ii] (?=[a-z])"
)
_SPEAKER = re.compile(r"([^\W\d_][\w.'-]{0,30}(?: [A-Z][\w.'-]{0,30}){0,2}): ")
_PAST_TENSE = re.compile(
    r"\b(?:[a-z]{2,20}[^\We]ed|took|paid|spent|sent|bought|sold|ran|got|made|gave|won|lost)\b", re.I
)
_STATE = re.compile(r"\b(?:is|are|has|have|now)\b|: |=")
_TITLE_WORD = re.compile(r"(?<=\w )(?:My|You|Your)\b")


def is_personal(text: str) -> bool:
    """Whether the text says "I", "my" or "you", and so means something else from another speaker."""
    return bool(_PERSONAL.search(_TITLE_WORD.sub("", plain(text))))


def utterance(text: str, agent: str) -> tuple[str, str | None]:
    """Equal for notes that surely say the same. "I live in Oslo" does so only from the same agent."""
    return normalise(text), agent if is_personal(text) else None


def speaker(text: str, agent: str) -> str | None:
    """Who speaks, if the text is a turn of dialogue ("Ana: I moved") and not a field ("Owner: Ana")."""
    label = _SPEAKER.match(text)
    if not label:
        return None
    name, said = label[1].lower(), text[label.end() :]
    talk = is_personal(said) or "?" in said or "!" in said
    return name if talk or (name == agent.lower() and label[1][0].isupper()) else None


def is_question(text: str) -> bool:
    return text.rstrip(" \n\"')").endswith(("?", "？"))


def recounts(text: str) -> bool:
    """Whether the text tells what happened ("Paid 30 euros") and not how things stand."""
    return bool(_PAST_TENSE.search(text)) and not _STATE.search(text)
