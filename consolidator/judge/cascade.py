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
MERGE, LINK, SURE = 0.75, 0.85, 0.8
DOUBT = 0.5  # From here on a conflict is recorded, though it hides nothing.
PARTLY = 0.3  # A note that is this likely to hold another fact stays, with a part marked.
CHANGE = 0.9
SCREEN = 0.95
_REMEMBERED = 4096

Texts = tuple[str, str]


class Cascade:
    def __init__(self) -> None:
        self._by_template: OrderedDict[tuple[str, ...], Verdict] = OrderedDict()

    def verdicts(self, pairs: Sequence[Texts]) -> list[Verdict]:
        found = {pair: self._without_models(*pair) for pair in pairs}
        english = [pair for pair in found if not found[pair] and model_for(*pair) is models.ENGLISH]
        if english:
            for pair, chances in zip(english, models.screen(english), strict=True):
                if chances.compatible >= SCREEN:
                    found[pair] = self._remember(pair, Verdict("unrelated", chances.compatible, "screen"))
        return [found[pair] or self._remember(pair, _by_model(*pair)) for pair in pairs]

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


def model_for(*texts: str) -> JudgeModel:
    return models.ENGLISH if all(map(_is_english, texts)) else models.MULTILINGUAL


@lru_cache(maxsize=4096)
def _is_english(text: str) -> bool:
    return is_english(text, models.in_vocabulary)


def _by_model(earlier: str, later: str) -> Verdict:
    model = model_for(earlier, later)
    prediction = models.predict(model, earlier, later)
    if prediction.chances.conflict >= DOUBT and prediction.earlier and prediction.later:
        return conflict(earlier, later, prediction, model.name)
    return _agreement(earlier, later, prediction.chances, model.name)


def conflict(earlier: str, later: str, prediction: Prediction, stage: str) -> Verdict:
    chances = prediction.chances
    return Verdict(
        "conflict",
        chances.conflict,
        stage,
        sure=chances.conflict >= SURE,
        first_span=tagged(earlier, prediction.earlier) if chances.earlier_partly >= PARTLY else None,
        second_span=tagged_clauses(later, prediction.later) if chances.later_partly >= PARTLY else None,
        changed="first" if chances.change >= (CHANGE if chances.conflict >= SURE else DOUBT) else None,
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
