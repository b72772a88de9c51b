"""Memories and open disputes as they stand at one moment."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from accord.memory.events import Status
from accord.memory.observations import Observation, memory_id
from accord.projections.belief.confidence import ConfidenceModel
from accord.projections.belief.evidence import Assertion
from accord.projections.belief.memories import Memory, MemoryState, Rival
from accord.projections.belief.timeline import Timeline, Timelines

UNPLACED = 0


class Beliefs:
    """What some evidence comes to at `as_of`, by default `now`. It knows only what has been loaded."""

    def __init__(self, timelines: Timelines, now: datetime, as_of: datetime | None = None) -> None:
        self.timelines = timelines
        self.evidence = timelines.evidence
        self.odds = ConfidenceModel(timelines.trust, as_of or now)
        self._as_of = as_of
        self._past: dict[int, Timeline] = {}
        self._withdrawn: dict[tuple[int, int], MemoryState] = {}

    def state(self, position: int) -> MemoryState | None:
        """The memory that holds an observation, or that held it until it was retracted."""
        evidence = self.evidence
        while position in evidence.retracted and (remaining := evidence.retracted[position][1]):
            if remaining not in evidence.observations:
                break
            position = remaining
        observation = evidence.observations.get(position)
        if observation is None or (self._as_of and observation.observed_at > self._as_of):
            return None
        if position in evidence.retracted:
            return self._retracted(position)
        if position not in evidence.statement_of:
            return self.pending([observation])
        return self._timeline(evidence.statement_of[position]).state_of[position]

    def retracted_from(self, state: MemoryState) -> list[Observation]:
        """The observations that were retracted from a memory."""
        known = [position for position in self.evidence.retracted if position in self.evidence.observations]
        return [self.evidence.observations[position] for position in known if self.state(position) is state]

    def pending(self, repeats: Sequence[Observation]) -> MemoryState:
        """Observations that the judge has not seen, all in the same words, as one memory."""
        assertions = [
            Assertion(observation.observed_at, observation.position, UNPLACED, observation)
            for observation in repeats
        ]
        return Timeline(self.evidence, self.odds.trust, assertions).states[-1]

    def status(self, state: MemoryState) -> Status:
        if not self.odds.stands(state):
            return state.ending or "expired"
        if state.statement == UNPLACED:
            return "pending"
        return "disputed" if self.odds.rivals(state) else "current"

    def memory(self, state: MemoryState) -> Memory:
        members = sorted(state.members, key=lambda observation: observation.position)
        return Memory(
            id=memory_id(members[0].id),
            text=members[0].text,
            status=self.status(state),
            confidence=self.odds.confidence(state),
            observation_ids=[observation.id for observation in members],
            agents=sorted({observation.agent for observation in members}),
            rivals=[self.brief(rival) for rival in self.rivals(state)],
            valid_from=state.valid_from,
            valid_to=self._valid_to(state),
            last_seen=max(observation.observed_at for observation in members),
            tags=sorted({tag for observation in members for tag in observation.tags}),
            outdated=[
                source.text[link.span_start : link.span_end]
                for link, _ in state.outdated
                if (source := self.evidence.observations.get(link.observation))
            ],
            possibly_outdated=bool(self.odds.doubters(state)),
        )

    def brief(self, state: MemoryState) -> Rival:
        first = first_observation(state)
        return Rival(memory_id(first.id), first.text, self.status(state), self.odds.confidence(state))

    def rivals(self, state: MemoryState) -> list[MemoryState]:
        """Those in dispute with it, the likeliest first, then its neighbours in time."""
        later = [*filter(None, [state.successor]), *(new for _, new in state.outdated)]
        later += self.odds.doubters(state)
        earlier = [*state.replaced, *state.doubts][::-1]
        return list(dict.fromkeys([*self.ranked(self.odds.rivals(state)), *later, *earlier]))

    def ranked(self, states: Collection[MemoryState]) -> list[MemoryState]:
        """The likeliest first. A tie goes to the newer."""

        def merit(state: MemoryState) -> tuple[float, datetime, int]:
            newest = max((observation.observed_at, observation.position) for observation in state.latest)
            return round(self.odds.confidence(state), 12), *newest

        return sorted(states, key=merit, reverse=True) if len(states) > 1 else list(states)

    def _timeline(self, statement: int) -> Timeline:
        whole = self.timelines.of(statement)
        if self._as_of is None or whole.assertions[-1].at <= self._as_of:
            return whole
        group = self.evidence.group_of[statement]
        if group not in self._past:
            assertions = [assertion for assertion in whole.assertions if assertion.at <= self._as_of]
            self._past[group] = Timeline(self.evidence, whole.trust, assertions)
        return self._past[group]

    def _valid_to(self, state: MemoryState) -> datetime | None:
        if self._as_of and state.statement != UNPLACED:
            # Asked about the past, the answer still says when it came to an end.
            state = self.timelines.of(state.statement).state_of[state.members[0].position]
        return state.valid_to or state.expires_at

    def _retracted(self, position: int) -> MemoryState:
        """The observations that were taken back together."""
        evidence = self.evidence
        retraction = evidence.retracted[position]
        if (key := (retraction[0], evidence.statement_of.get(position, -position))) not in self._withdrawn:
            peers = evidence.members.get(evidence.statement_of.get(position, UNPLACED), [position])
            together = [member for member in peers if evidence.retracted.get(member) == retraction]
            members = list(filter(None, map(evidence.observations.get, together)))
            start = min(observation.observed_at for observation in members)
            self._withdrawn[key] = MemoryState(UNPLACED, start, start, "retracted", members)
        return self._withdrawn[key]


def first_observation(state: MemoryState) -> Observation:
    """The observation that gives a memory its id and its text."""
    return min(state.members, key=lambda observation: observation.position)


@dataclass(frozen=True)
class Dispute:
    id: str
    """The id of the likeliest memory."""
    memories: list[Memory]
    """The likeliest first."""
    margin: float
    """By how much the first leads the second in confidence."""
    kind: Literal["dispute"] = "dispute"


def open_disputes(questions: Iterable[tuple[Beliefs, Timeline]]) -> list[Dispute]:
    """The open disputes, those with the smallest margin first."""
    found = []
    for beliefs, timeline in questions:
        for sides in _sides(beliefs, timeline):
            memories = [beliefs.memory(side) for side in beliefs.ranked(sides)]
            found.append(Dispute(memories[0].id, memories, memories[0].confidence - memories[1].confidence))
    return sorted(found, key=lambda dispute: dispute.margin)


def _sides(beliefs: Beliefs, timeline: Timeline) -> Iterator[list[MemoryState]]:
    """Each leading memory with its rivals, so that resolving for it settles the whole entry."""
    listed: set[MemoryState] = set()
    for state in beliefs.ranked(timeline.standing.values()):
        if state not in listed and (rivals := beliefs.odds.rivals(state)):
            listed.update(rivals)
            yield [state, *rivals]
