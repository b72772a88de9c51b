"""The methods of a store that ask why something is believed, and that correct it."""

from collections.abc import Sequence
from datetime import timedelta

from pydantic import Field

from accord.consolidator import corrections
from accord.memory.decisions import Configured
from accord.memory.inputs import Duration, Input, Name, Probability, checked
from accord.memory.records.events import names_escalation
from accord.memory.records.values import Escalation
from accord.parts import Wired
from accord.projections.belief import agents, disputes, explanation, questions
from accord.projections.belief.agents import Agent
from accord.projections.belief.disputes import Dispute
from accord.projections.belief.explanation import Explanation
from accord.projections.belief.memories import Memory
from accord.records import Records


class Merging(Input):
    ids: list[Name] = Field(min_length=2, max_length=1000)


class Rating(Input):
    name: Name
    reliability: Probability | None = None


class Settings(Input):
    dispute_window: Duration


class Believing(Wired):
    records: Records

    def explain(self, id: str) -> Explanation:
        """The story of a memory, given its id or that of one of its observations."""
        with self._parts.reader().beliefs() as beliefs:
            return explanation.explain(beliefs, beliefs.find(id)[1])

    def conflicts(self) -> list[Dispute | Escalation]:
        """Open escalations of records, the oldest first, then open disputes, the closest first."""
        contested = questions.timelines(self._parts.reader().ledger(), contested=True)
        return [*self.records.escalations(), *disputes.open_disputes(contested)]

    def agents(self) -> list[Agent]:
        """Each agent's record, the most reliable first."""
        return agents.agents(self._parts.reader().ledger())

    def retract(self, id: str, *, agent: str, only_own: bool = False) -> Memory:
        """Take back an observation, or all of a memory's; with `only_own`, just those by `agent`.

        What they had superseded is current again.
        """
        return self._correct(agent, lambda now: corrections.retract(now, id, agent if only_own else None))[0]

    def resolve(self, id: str, *, agent: str) -> Memory | Escalation:
        """Decide for a memory and against its rivals, until new evidence arrives. Or close an escalation."""
        if names_escalation(id):
            return self.records.close_escalation(id, agent=agent)
        return self._correct(agent, lambda now: corrections.resolve(now, id))[0]

    def merge(self, ids: Sequence[str], *, agent: str) -> Memory:
        """Declare that memories say the same. Their ids all lead to the result."""
        named = checked(Merging, {"ids": ids}).ids
        return self._correct(agent, lambda now: corrections.merge(now, named))[0]

    def split(self, id: str, *, agent: str) -> list[Memory]:
        """Undo a merge. An observation's id takes just that one out of its memory."""
        return self._correct(agent, lambda now: corrections.split(now, id))

    def rate(self, name: str, reliability: float | None, *, agent: str) -> None:
        """Set the reliability of the agent `name`, or with None go back to what its record has earned."""
        checked(Rating, {"name": name, "reliability": reliability})
        self._correct(agent, lambda now: corrections.rate(now, name, reliability))

    def configure(self, *, dispute_window: timedelta | float | str, agent: str) -> None:
        """Set how far apart two agents' reports may be and still count as a dispute, not as a change."""
        window = checked(Settings, {"dispute_window": dispute_window}).dispute_window
        self._correct(agent, lambda _: (Configured(dispute_window=window.total_seconds()), []))

    def _correct(self, agent: str, plan: corrections.Planner) -> list[Memory]:
        return corrections.correct(self._parts.reader(), agent, plan)
