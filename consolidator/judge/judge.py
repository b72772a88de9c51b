"""Pairs of observations to verdicts: what the texts say, the LLM if doubt remains, and who spoke when."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from accord.consolidator.judge import passages
from accord.consolidator.judge.cascade import Cascade
from accord.consolidator.judge.reading import Reading, other_days, read
from accord.consolidator.judge.referee import Referee
from accord.consolidator.version import VERSION
from accord.memory.events import Side, Verdict
from accord.memory.observations import Observation
from accord.projections.models.chat import Chat
from accord.projections.text.voice import is_personal

_OPPOSITE: dict[Side, Side] = {"first": "second", "second": "first"}


@dataclass(frozen=True, slots=True)
class Pair:
    first: Observation
    second: Observation

    @property
    def in_order(self) -> bool:
        one, other = ((seen.observed_at, seen.position) for seen in (self.first, self.second))
        return one <= other


class Judge:
    """Loads its models when a pair first needs them."""

    def __init__(self) -> None:
        self._cascade = Cascade()
        chat = Chat.configured()
        self._referee = chat and Referee(chat)
        self.version = f"{VERSION}+{chat.model}" if chat else VERSION

    def start_pass(self) -> None:
        if self._referee:
            self._referee.start_pass()

    def compare(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """The models ask whether the earlier note still holds, so each pair is read in the order observed."""
        ordered = [(p.first, p.second) if p.in_order else (p.second, p.first) for p in pairs]
        readings = [read(*notes) for notes in ordered]
        found = passages.compare(self._cascade, [(one.text, other.text) for one, other in readings])
        verdicts = [
            _in_context(self._settled(v, *r), *o) for v, r, o in zip(found, readings, ordered, strict=True)
        ]
        return [v if pair.in_order else _mirrored(v) for v, pair in zip(verdicts, pairs, strict=True)]

    def _settled(self, verdict: Verdict, earlier: Reading, later: Reading) -> Verdict:
        if self._referee and not verdict.sure:
            verdict = self._referee.settle(verdict, earlier.text, later.text)
        return replace(
            verdict,
            probability=round(verdict.probability, 4),
            first_span=earlier.original(verdict.first_span),
            second_span=later.original(verdict.second_span),
        )


def _in_context(verdict: Verdict, earlier: Observation, later: Observation) -> Verdict:
    """The same words mean something else on another day, or from another mouth."""
    if verdict.relation == "unrelated":
        return verdict
    if other_days(earlier, later) and not verdict.changed:
        return Verdict("unrelated", 1.0, "days")
    if earlier.agent != later.agent and is_personal(earlier.text) and is_personal(later.text):
        return replace(verdict, sure=False)
    return verdict


def _mirrored(verdict: Verdict) -> Verdict:
    return replace(
        verdict,
        fuller=verdict.fuller and _OPPOSITE[verdict.fuller],
        changed=verdict.changed and _OPPOSITE[verdict.changed],
        first_span=verdict.second_span,
        second_span=verdict.first_span,
    )
