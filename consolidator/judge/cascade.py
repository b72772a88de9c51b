"""Two short texts to a verdict, through the cheapest stage that is sure enough."""

import re
from collections import OrderedDict
from dataclasses import replace

import numpy as np

from accord.consolidator.judge import features, models
from accord.consolidator.judge.contrast import Side, aligned, leads, sides
from accord.consolidator.judge.head import Odds, head, odds
from accord.consolidator.judge.notes import read
from accord.memory.events import Verdict
from accord.projections.text import normalise
from accord.projections.text.sentences import clauses
from accord.projections.text.voice import is_question, recounts

# A wrong merge or a wrong supersession loses a fact, so each needs far more than even odds.
MERGE, SUPERSEDE, LINK = 0.75, 0.85, 0.85
SUPERSEDE_FIGURE = 0.75  # Or each new reading of a metric would open one more dispute.
SUPERSEDE_EVENT = 0.95  # The same words with another figure may well tell of another time.
DISPUTE = 0.45
# What lets an early stage spare the later ones.
SCREEN_UNRELATED, ONE_WAY = 0.96, 0.95
_REMEMBERED = 4096
_FIELD = re.compile(r"([^:=]+)(?:: |=)")


class Cascade:
    def __init__(self) -> None:
        self._by_frame: OrderedDict[tuple[str, ...], tuple[Odds, str]] = OrderedDict()

    def verdict(self, first: str, second: str) -> Verdict:
        """The same whichever text comes first."""
        if read(first).normal == read(second).normal:
            return Verdict("same", 1.0, "text")
        if not leads(first, second):
            return _mirrored(self.verdict(second, first))
        one, other = sides(*aligned(first, second))
        if one.note.normal == other.note.normal:
            return _capped(Verdict("same", 1.0, "values"), one, other)
        if _other_fields(first, second):
            return Verdict("unrelated", 1.0, "values")
        return _capped(_decide(one, other, *self._weigh(one, other)), one, other)

    def _weigh(self, one: Side, other: Side) -> tuple[Odds, str]:
        """Notes that differ only in figures relate as the last such pair did, so a stream is cheap."""
        frame = _frame(one, other)
        if frame is None:
            return _weigh(one, other)
        if frame in self._by_frame:
            self._by_frame.move_to_end(frame)
            return self._by_frame[frame][0], "values"
        self._by_frame[frame] = weighed = _weigh(one, other)
        if len(self._by_frame) > _REMEMBERED:
            self._by_frame.popitem(last=False)
        return weighed


def _weigh(one: Side, other: Side) -> tuple[Odds, str]:
    measures, meanings = features.measures(one, other), features.meanings(one, other)
    screened = odds(head("screen").logits(measures, meanings))
    if screened.unrelated >= SCREEN_UNRELATED:
        return screened, "screen"
    forward = models.infer(one.note.text, other.note.text)
    inferred = odds(head("nli").logits(measures, np.concatenate([meanings, forward])))
    if max(inferred) >= ONE_WAY or inferred.unrelated >= LINK:
        return inferred, "nli"
    backward = models.infer(other.note.text, one.note.text)
    return odds(head("nli_both").logits(measures, np.concatenate([meanings, forward, backward]))), "nli_both"


def _other_fields(first: str, second: str) -> bool:
    """Whether two lists of "key: value" agree on some fields, and otherwise fill unlike keys."""
    if not all(":" in text or "=" in text for text in (first, second)):
        return False
    one, other = ({normalise(text[slice(*span)]) for span in clauses(text)} for text in (first, second))
    own = [[_FIELD.match(clause) for clause in mine] for mine in (one - other, other - one)]
    if one.isdisjoint(other) or not all(fields and all(fields) for fields in own):
        return False
    keys = [{stem for field in fields if field for stem in read(field[1]).stems} for fields in own]
    return keys[0].isdisjoint(keys[1])


def _frame(one: Side, other: Side) -> tuple[str, ...] | None:
    """For notes in the very same words around their figures: those words, and which figures differ."""
    wording, figures = _parted(one)
    other_wording, other_figures = _parted(other)
    return (*wording, *figures, *other_figures) if one.own_values and wording == other_wording else None


def _parted(side: Side) -> tuple[list[str], list[str]]:
    text = side.note.text
    figures = [value for value in side.note.values if any(map(str.isdigit, value.text))]
    edges = [0, *(edge for value in figures for edge in (value.start, value.end)), len(text)]
    shapes = [f"{v.kind} {v.quantity and v.quantity.unit} {v in side.own_values}" for v in figures]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)], shapes


def _decide(one: Side, other: Side, chances: Odds, stage: str) -> Verdict:
    if chances.conflict >= DISPUTE:
        enough = SUPERSEDE
        if _frame(one, other):
            enough = SUPERSEDE_EVENT if recounts(one.note.text) else SUPERSEDE_FIGURE
        return Verdict("conflict", chances.conflict, stage, sure=chances.conflict >= enough)
    # Whatever the models say, a note never stands for another that holds what it lacks.
    covers_second, covers_first = not other.holds_more, not one.holds_more
    if chances.same >= MERGE and covers_first and covers_second:
        return Verdict("same", chances.same, stage)
    first, second = chances.first_fuller * covers_second, chances.second_fuller * covers_first
    if max(first, second) and chances.same + max(first, second) >= LINK:
        implied = chances.same + max(first, second)
        return Verdict("detail", implied, stage, fuller="first" if first >= second else "second")
    sure = chances.unrelated >= LINK or (chances.conflict < 1 - LINK and not (covers_first or covers_second))
    if not sure and chances.same > chances.unrelated:
        return Verdict("same", chances.same, stage, sure=False)
    return Verdict("unrelated", chances.unrelated, stage, sure=sure)


def _capped(verdict: Verdict, one: Side, other: Side) -> Verdict:
    """The models know only English, and a question asserts nothing."""
    if verdict.relation == "unrelated":
        return verdict
    asking = [is_question(side.note.text) for side in (one, other)]
    if any(asking) and not (all(asking) and verdict.relation == "same"):
        return Verdict("unrelated", 1.0, "voice")
    return verdict if one.english and other.english else replace(verdict, sure=False)


def _mirrored(verdict: Verdict) -> Verdict:
    if verdict.fuller is None:
        return verdict
    return replace(verdict, fuller="second" if verdict.fuller == "first" else "first")
