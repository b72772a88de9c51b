"""Two observations to a verdict: who speaks, then what the texts say, then the LLM if doubt remains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from accord.consolidator.judge import passages
from accord.consolidator.judge.cascade import Cascade
from accord.consolidator.judge.referee import Referee
from accord.consolidator.version import VERSION
from accord.memory.events import Verdict
from accord.memory.observations import Observation
from accord.projections.models.chat import Chat
from accord.projections.text import normalise
from accord.projections.text.sentences import sentences
from accord.projections.text.voice import is_personal, speaker


@dataclass(frozen=True, slots=True)
class Pair:
    first: Observation
    second: Observation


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
        verdicts = (self._verdict(pair.first, pair.second) for pair in pairs)
        return [replace(verdict, probability=round(verdict.probability, 4)) for verdict in verdicts]

    def _verdict(self, first: Observation, second: Observation) -> Verdict:
        speakers = [speaker(seen.text, seen.agent) for seen in (first, second)]
        one_mouth = (speakers[0] or first.agent.lower()) == (speakers[1] or second.agent.lower())
        personal = [is_personal(seen.text) for seen in (first, second)]
        if not one_mouth and (all(personal) or all(speakers)):
            return Verdict("unrelated", 1.0, "voice")
        if any(speakers) and _chatter(first.text, second.text):
            return Verdict("unrelated", 1.0, "voice")
        verdict = passages.compare(self._cascade, first.text, second.text)
        if self._referee and not verdict.sure:
            verdict = self._referee.settle(verdict, first.text, second.text)
        # Talk is too loose to retire a fact, and another's "I" may be anyone.
        talk = verdict.relation == "conflict" and any(speakers)
        if talk or (verdict.relation != "unrelated" and any(personal) and not one_mouth):
            return replace(verdict, sure=False)
        return verdict


def _chatter(first: str, second: str) -> bool:
    """Turns of several sentences share their pleasantries, in which the models see agreement and dispute."""
    return any(len(sentences(text)) > 1 for text in (first, second)) and normalise(first) != normalise(second)
