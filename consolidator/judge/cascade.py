"""Pairs of short texts, the earlier first, to verdicts, through the cheapest stage that can settle each."""

import re
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from accord.consolidator.judge import models
from accord.consolidator.judge.figures import holds_more, own_values, template
from accord.consolidator.judge.models import JudgeModel, Prediction, Probabilities
from accord.consolidator.judge.spans import clashing
from accord.memory.events import Verdict
from accord.projections.text import normalise
from accord.projections.text.language import is_english
from accord.projections.text.sentences import clauses
from accord.projections.text.voice import only_asks, recounts

# A wrong merge or a wrong supersession loses a fact, so each needs far more than even odds.
MERGE, MERGE_SPELT, LINK = 0.7, 0.9, 0.85
MERGE_REORDERED = 0.92  # The same words in another order may well say something else.
DOUBT, OUTDATE = 0.6, 0.9  # For a conflict: to record it, and to mark a part as outdated.
SUPERSEDE, SUPERSEDE_ON_NEWS = 0.95, 0.99  # Words of change mislead the models more often than values do.
SUPERSEDE_VALUE = 0.75  # Where only a value differs, or each new reading of a metric would stand.
SUPERSEDE_EVENT = 0.99  # The same words with another figure may well tell of another time.
PARTLY = 0.1  # A note that is this likely to hold another fact stays, with a part marked.
LATER_PARTLY = 0.3
CHANGE = 0.8
SCREEN = 0.9
SCREEN_WEIGHT = 0.5
_NEARLY_ALL = 0.8
_REMEMBERED = 4096

Texts = tuple[str, str]


class Cascade:
    def __init__(self) -> None:
        self._by_template: OrderedDict[tuple[str, ...], Verdict] = OrderedDict()

    def verdicts(self, pairs: Sequence[Texts]) -> list[Verdict]:
        found = {pair: self._without_models(*pair) for pair in pairs}
        english = [pair for pair in found if not found[pair] and model_for(*pair) is models.ENGLISH]
        screened = dict(zip(english, models.screen(english), strict=True)) if english else {}
        return [found[pair] or self._remember(pair, _by_models(*pair, screened.get(pair))) for pair in pairs]

    def _without_models(self, earlier: str, later: str) -> Verdict | None:
        if normalise(earlier) == normalise(later):
            return Verdict("same", 1.0, "values")
        if only_asks(earlier) != only_asks(later):
            return Verdict("unrelated", 1.0, "voice")
        key = template(earlier, later)
        if key and not (own_values(earlier, later) or own_values(later, earlier)):
            sharper = holds_more(earlier, later), holds_more(later, earlier)
            if sharper[0] != sharper[1]:  # As 8.13.2 is than 8.
                return Verdict("detail", 1.0, "values", fuller="first" if sharper[0] else "second")
        if key is None or key not in self._by_template:
            return None
        self._by_template.move_to_end(key)
        return self._by_template[key]

    def _remember(self, pair: Texts, verdict: Verdict) -> Verdict:
        """Notes that differ only in figures relate as the last such pair did, so a stream is cheap."""
        apart = verdict.relation in ("conflict", "unrelated") and verdict.sure
        if apart and not (verdict.first_span or verdict.second_span) and (key := template(*pair)):
            self._by_template[key] = replace(verdict, stage="values")
            if len(self._by_template) > _REMEMBERED:
                self._by_template.popitem(last=False)
        return verdict


def model_for(earlier: str, later: str) -> JudgeModel:
    """Two texts that are each too short to tell may show their language together."""
    english = all(map(_is_english, (earlier, later, f"{earlier}\n{later}")))
    return models.ENGLISH if english else models.MULTILINGUAL


@lru_cache(maxsize=4096)
def _is_english(text: str) -> bool:
    return is_english(text, models.in_vocabulary)


def _by_models(earlier: str, later: str, screened: Probabilities | None) -> Verdict:
    if screened and screened.compatible >= SCREEN:
        return Verdict("unrelated", screened.compatible, "screen")
    model = model_for(earlier, later)
    prediction = models.predict(model, earlier, later)
    chances = prediction.chances
    # The two models make different mistakes, so together they raise fewer false alarms.
    odds = _odds(chances.conflict) * (_odds(screened.conflict) ** SCREEN_WEIGHT if screened else 1)
    if odds >= _odds(DOUBT) and not only_asks(later) and prediction.earlier and prediction.later:
        return _conflict(earlier, later, prediction, odds / (1 + odds), model.name)
    return _agreement(earlier, later, chances, model.name)


def _odds(probability: float) -> float:
    return probability / max(1 - probability, 1e-9)


def _conflict(earlier: str, later: str, prediction: Prediction, probability: float, stage: str) -> Verdict:
    figures_only = template(earlier, later) is not None
    one_value = figures_only or bool(_swapped_word(earlier, later))
    enough = SUPERSEDE_VALUE if one_value else OUTDATE
    if figures_only and recounts(earlier):
        enough = SUPERSEDE_EVENT
    chances, sure = prediction.chances, probability >= enough
    news = chances.change >= (CHANGE if sure else 0.5)
    certain = one_value or probability >= (SUPERSEDE_ON_NEWS if news else SUPERSEDE)
    # The old value and the words of change are no facts of the later note's own.
    has_more = chances.later_partly >= LATER_PARTLY and (not news or len(clauses(later)) > 1)
    wholly = chances.earlier_partly < PARTLY and (certain or not sure)
    return Verdict(
        "conflict",
        probability,
        stage,
        sure=sure,
        first_span=None if wholly else clashing(earlier, later, prediction.earlier),
        second_span=clashing(later, earlier, prediction.later) if has_more else None,
        changed="first" if news else None,
    )


def _swapped_word(earlier: str, later: str) -> list[str]:
    """The two words, the shorter first, if the texts differ in just one."""
    one, other = earlier.split(), later.split()
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    return sorted(differing[0], key=len) if len(one) == len(other) > 2 and len(differing) == 1 else []


def _shared_words(earlier: str, later: str) -> float:
    one, other = (set(re.findall(r"\w+", text.lower())) for text in (earlier, later))
    return len(one & other) / max(len(one | other), 1)


def _swaps_rare_names(earlier: str, later: str) -> bool:
    """The models take rare names that look alike for one. Only a short form, such as "Postgres", is."""
    names = [word.strip(".,;:!`").lower() for word in _swapped_word(earlier, later)]
    return bool(names) and not any(map(models.in_vocabulary, names)) and not names[1].startswith(names[0])


def _agreement(earlier: str, later: str, chances: Probabilities, stage: str) -> Verdict:
    # Whatever the model says, a note never stands for another that has a value which it lacks.
    first_covers, second_covers = not holds_more(later, earlier), not holds_more(earlier, later)
    if stage == models.ENGLISH.name and _swaps_rare_names(earlier, later):
        first_covers = second_covers = False
    # Numbers in words are known only in English, so in other languages a figure may only seem to be missing.
    spelt = stage == models.MULTILINGUAL.name and chances.same >= MERGE_SPELT
    enough = MERGE_REORDERED if _shared_words(earlier, later) >= _NEARLY_ALL else MERGE
    if chances.same >= enough and (any if spelt else all)((first_covers, second_covers)):
        return Verdict("same", chances.same, stage)
    first, second = chances.repeats * first_covers, chances.extends * second_covers
    implied = chances.same + max(first, second)
    if max(first, second) and implied >= LINK:
        return Verdict("detail", implied, stage, fuller="first" if first >= second else "second")
    if not (first_covers or second_covers):
        return Verdict("unrelated", 1 - chances.conflict, stage, sure=1 - chances.conflict >= LINK)
    if chances.same + chances.extends + chances.repeats > chances.compatible:
        return Verdict("same", chances.same, stage, sure=False)
    return Verdict("unrelated", chances.compatible, stage, sure=chances.compatible >= LINK)
