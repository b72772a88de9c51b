"""Which part of a note is contradicted, when the rest of it still stands."""

from dataclasses import replace

from accord.consolidator.judge import models
from accord.consolidator.judge.contrast import Side, sides
from accord.consolidator.judge.nli import NLI_LABELS
from accord.consolidator.judge.notes import read
from accord.memory.events import Span, Verdict
from accord.projections.text.english import FUNCTION_WORDS, NEGATIONS
from accord.projections.text.sentences import clauses

_ENTAILMENT, _CONTRADICTION = (NLI_LABELS.index(label) for label in ("entailment", "contradiction"))
_RESTATED = 1.0  # The lead of the entailment logit over both others.
_SUSPICION = 2.0  # A clause with words of its own is likelier to be the contradicted one.
_SPARE_WORDS = 4


def marked(conflict: Verdict, first: str, second: str) -> Verdict:
    return replace(
        conflict, first_span=_contradicted(first, second), second_span=_contradicted(second, first)
    )


def _contradicted(text: str, rival: str) -> Span | None:
    """None if `rival` restates or outdates all that `text` says, so that nothing is lost with it."""
    side, against = sides(read(text), read(rival))
    parts = clauses(side.note.text)
    if len(parts) < 2:
        return _within(side, against, (0, len(text)))
    worded = [part for part in parts if _own_words(side, part)]
    valued = [part for part in parts if part not in worded and _own_values(side, part)]
    replaced = {value.kind for value in against.own_values}
    outdated = [part for part in valued if _own_values(side, part) <= replaced]
    if len(side.own_values) <= len(against.own_values) and outdated and outdated == valued:
        standing = [part for part in worded if not _restated(text, part, rival)]
        return (outdated[0][0], outdated[-1][1]) if standing else None
    doubtful = worded + valued
    if not doubtful:
        return None
    culprit = max(parts, key=lambda part: _clash(text, part, rival) + _SUSPICION * (part in doubtful))
    if any(part != culprit and not _restated(text, part, rival) for part in doubtful):
        return culprit
    return _within(side, against, culprit)


def _within(side: Side, against: Side, part: Span) -> Span | None:
    """One clause can hold two facts too: "standup is at 9:00 in room 4", against "standup is at 10:00"."""
    items, answers = _items(side), _items(against)
    if len(items) > max(len(answers), 1):
        kinds = {kind for kind, _ in answers}
        matching = [span for kind, span in items if kind in kinds]
        return matching[0] if len(matching) == 1 else part
    wordy = len(_own_words(side, part)) >= len(against.own_content) + _SPARE_WORDS
    return part if wordy else None


def _items(side: Side) -> list[tuple[str, Span]]:
    """The values and names that only this note has. "Olga of Kiev" is one name."""
    note = side.note
    items: list[tuple[str, Span]] = []
    for word in (note.words[place] for place in side.own_names):
        if word.opening or any(value.start <= word.start < value.end for value in note.values):
            continue
        between = note.text[items[-1][1][1] : word.start].split() if items else ["and"]
        joined = not any(gap in FUNCTION_WORDS and gap not in ("of", "the") for gap in between)
        items.append(("name", (items.pop()[1][0] if joined else word.start, word.end)))
    return items + [(value.kind, (value.start, value.end)) for value in side.own_values]


def _own_words(side: Side, part: Span) -> list[int]:
    words = side.note.words
    own = side.own_content + [place for place in side.own_words if words[place].text in NEGATIONS]
    return [place for place in own if part[0] <= words[place].start < part[1]]


def _own_values(side: Side, part: Span) -> set[str]:
    return {value.kind for value in side.own_values if part[0] <= value.start < part[1]}


def _restated(text: str, part: Span, rival: str) -> bool:
    logits = models.logits(rival, text[slice(*part)])
    return logits[_ENTAILMENT] - _RESTATED >= sorted(logits)[-2]


def _clash(text: str, part: Span, rival: str) -> float:
    logits = models.logits(rival, text[slice(*part)])
    return logits[_CONTRADICTION] - max(logits[:_CONTRADICTION])
