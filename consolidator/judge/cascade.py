"""Pairs of short texts, the earlier first, to verdicts, through the cheapest stage that can settle each."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from accord.consolidator.judge import models
from accord.consolidator.judge.figures import holds_more, template
from accord.consolidator.judge.models import JudgeModel, Prediction, Probabilities
from accord.consolidator.judge.spans import tagged, tagged_clauses
from accord.memory.events import Verdict
from accord.projections.text import normalise
from accord.projections.text.language import is_english

# A wrong merge or a wrong supersession loses a fact, so each needs far more than even odds.
MERGE, LINK = 0.7, 0.85
DOUBT, OUTDATE = 0.6, 0.9  # For a conflict: to record it, and to mark a part as outdated.
SUPERSEDE, SUPERSEDE_ON_NEWS = 0.95, 0.99  # Words of change mislead the models more often than values do.
PARTLY = 0.1  # A note that is this likely to hold another fact stays, with a part marked.
LATER_PARTLY = 0.3
CHANGE = 0.8
SCREEN = 0.9
SCREEN_WEIGHT = 0.5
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
        key = template(earlier, later)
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
    if odds >= _odds(DOUBT) and prediction.earlier and prediction.later:
        return _conflict(earlier, later, prediction, odds / (1 + odds), model.name)
    return _agreement(earlier, later, chances, model.name)


def _odds(probability: float) -> float:
    return probability / max(1 - probability, 1e-9)


def _conflict(earlier: str, later: str, prediction: Prediction, probability: float, stage: str) -> Verdict:
    chances, sure = prediction.chances, probability >= OUTDATE
    news = chances.change >= (CHANGE if sure else 0.5)
    certain = probability >= (SUPERSEDE_ON_NEWS if news else SUPERSEDE)
    wholly = chances.earlier_partly < PARTLY and (certain or not sure)
    return Verdict(
        "conflict",
        probability,
        stage,
        sure=sure,
        first_span=None if wholly else tagged(earlier, prediction.earlier),
        second_span=tagged_clauses(later, prediction.later) if chances.later_partly >= LATER_PARTLY else None,
        changed="first" if news else None,
    )


def _agreement(earlier: str, later: str, chances: Probabilities, stage: str) -> Verdict:
    # Whatever the model says, a note never stands for another that has a value which it lacks.
    first_covers, second_covers = not holds_more(later, earlier), not holds_more(earlier, later)
    if chances.same >= MERGE and first_covers and second_covers:
        return Verdict("same", chances.same, stage)
    first, second = chances.repeats * first_covers, chances.extends * second_covers
    implied = chances.same + max(first, second)
    if max(first, second) and implied >= LINK:
        return Verdict("detail", implied, stage, fuller="first" if first >= second else "second")
    if chances.same + chances.extends + chances.repeats > chances.compatible:
        return Verdict("same", chances.same, stage, sure=False)
    return Verdict("unrelated", chances.compatible, stage, sure=chances.compatible >= LINK)
