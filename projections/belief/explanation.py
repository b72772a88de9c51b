"""Why a memory is believed: who said it, who decided what, and what came before and after."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from accord.memory.events import Consolidated, Event, Regrouped, Resolved, Retracted
from accord.memory.observations import Observation
from accord.projections.belief.beliefs import UNPLACED, Beliefs
from accord.projections.belief.memories import Memory, MemoryState

NEIGHBOURS_SHOWN = 10

Role = Literal["counts", "says more", "said again", "derived", "moved on", "retracted"]


@dataclass(frozen=True)
class Source:
    observation: Observation
    role: Role
    """Only `counts` and `says more` (a fuller note) carry weight: each agent's latest."""
    reliability: float
    added: float
    """Its share of the confidence, taking the sources in the order they spoke."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    position: int
    at: datetime
    agent: str
    action: str
    """The judge's new, same, detail, conflict or unrelated; or retract, resolve, merge or split."""
    observation_ids: list[str]
    stage: str | None = None
    probability: float | None = None
    sure: bool = True
    judge: str | None = None


@dataclass(frozen=True)
class Explanation:
    memory: Memory
    sources: list[Source]
    decisions: list[Decision]
    timeline: list[Memory]
    """The nearest memories in the same conflict group, this one included, oldest first."""


def concerned(beliefs: Beliefs, state: MemoryState) -> set[int]:
    """The observations whose decisions explain a memory. A resolution is on record against its losers."""
    losers = (observation for old in state.replaced for observation in old.members)
    return {observation.position for observation in (*state.members, *beliefs.retracted_from(state), *losers)}


def explain(
    beliefs: Beliefs, state: MemoryState, events: Iterable[Event], ids: Mapping[int, str]
) -> Explanation:
    """`events` are the decisions about `concerned`, and `ids` those of the observations that they name."""
    sources = list(_sources(beliefs, state))
    members = {source.observation.position for source in sources if source.role != "says more"}
    decisions = [
        Decision(
            position=event.position,
            at=event.recorded_at,
            agent=event.agent,
            action=action,
            observation_ids=[ids[position] for position in positions if position in ids],
            **verdict,
        )
        for event in events
        for action, positions, verdict in actions_in(event)
        if members.intersection(positions)
    ]
    return Explanation(beliefs.memory(state), sources, decisions, _timeline(beliefs, state))


def _sources(beliefs: Beliefs, state: MemoryState) -> Iterator[Source]:
    evidence, added = beliefs.evidence, beliefs.odds.contributions(state)
    members = {observation.position for observation in state.members}
    supports = {support.latest.position for support in state.supports.values()}
    taken_back = {observation.position for observation in beliefs.retracted_from(state)}
    for position in sorted(members | supports | taken_back):
        observation = evidence.observations[position]
        role: Role
        if position in taken_back:
            role = "retracted"
        elif position in supports:
            role = "counts" if position in members else "says more"
        elif observation.derived_from:
            role = "derived"
        else:
            role = "said again" if observation.agent in state.supports else "moved on"
        share = added.get(observation.agent, 0.0) if position in supports else 0.0
        yield Source(observation, role, beliefs.odds.trust.reliability(observation.agent), share)


def actions_in(event: Event) -> Iterator[tuple[str, list[int], dict[str, Any]]]:
    """Each thing that an event decided, the observations that it is about, and the judge's verdict."""
    match event.type:
        case Consolidated.type:
            placed = Consolidated.of(event)
            if placed.statement == placed.observation:
                yield "new", [placed.observation], {"judge": placed.judge}
            for made in placed.comparisons:
                verdict = {name: getattr(made.verdict, name) for name in ("stage", "probability", "sure")}
                yield made.verdict.relation, [made.second, made.first], verdict | {"judge": placed.judge}
        case Retracted.type:
            yield "retract", Retracted.of(event).observations, {}
        case Resolved.type:
            resolved = Resolved.of(event)
            yield "resolve", [resolved.winner, *resolved.losers], {}
        case Regrouped.type:
            regrouped = Regrouped.of(event)
            yield regrouped.action, [member for group in regrouped.groups for member in group], {}


def _timeline(beliefs: Beliefs, state: MemoryState) -> list[Memory]:
    if state.statement == UNPLACED:
        return [beliefs.memory(state)]
    states = beliefs.timelines.of(state.statement).states
    index = states.index(state)
    return [
        beliefs.memory(near)
        for near in states[max(0, index - NEIGHBOURS_SHOWN) : index + NEIGHBOURS_SHOWN + 1]
    ]
