"""Why a memory is believed: who said it, who decided what, and what came before and after."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from accord.memory.decisions import Consolidated, Regrouped, Resolved, Retracted
from accord.memory.events import Event
from accord.memory.observations import Observation
from accord.projections.belief.beliefs import UNPLACED, Beliefs
from accord.projections.belief.episode import Episode
from accord.projections.belief.memories import Memory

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
    """The nearest memories on the same question, this one included, oldest first."""


def explain(beliefs: Beliefs, episode: Episode) -> Explanation:
    sources = list(_sources(beliefs, episode))
    own = {source.observation.position for source in sources if source.role != "says more"}
    # A resolution is on record against the losers.
    losers = {seen.position for old in episode.replaced for seen in old.members}
    events = beliefs.ledger.decisions_about(own | losers)
    decisions = [decision for event in events for decision in _decisions(beliefs, event, own)]
    return Explanation(beliefs.memory(episode), sources, decisions, _timeline(beliefs, episode))


def _sources(beliefs: Beliefs, episode: Episode) -> Iterator[Source]:
    evidence, added = beliefs.evidence, beliefs.odds.contributions(episode)
    members = {seen.position for seen in episode.members}
    voices = {voice.latest.position for voice in episode.voices.values()}
    taken_back = {seen.position for seen in beliefs.taken_back(episode)}
    for position in sorted(members | voices | taken_back):
        seen = evidence.observations[position]
        role: Role
        if position in taken_back:
            role = "retracted"
        elif position in voices:
            role = "counts" if position in members else "says more"
        elif seen.derived_from:
            role = "derived"
        else:
            role = "said again" if seen.agent in episode.voices else "moved on"
        share = added.get(seen.agent, 0.0) if position in voices else 0.0
        yield Source(seen, role, beliefs.odds.trust.reliability(seen.agent), share)


def _decisions(beliefs: Beliefs, event: Event, own: set[int]) -> Iterator[Decision]:
    def about(action: str, positions: list[int], **verdict: Any) -> Iterator[Decision]:
        if own.intersection(positions):
            beliefs.ledger.load(positions)
            ids = [seen.id for seen in filter(None, map(beliefs.evidence.observations.get, positions))]
            envelope = Decision(
                position=event.position,
                at=event.recorded_at,
                agent=event.agent,
                action=action,
                observation_ids=ids,
            )
            yield replace(envelope, **verdict)

    match event.type:
        case Consolidated.type:
            placed = Consolidated.of(event)
            if placed.statement == placed.observation:
                yield from about("new", [placed.observation], judge=placed.judge)
            for comparison in placed.comparisons:
                verdict = comparison.verdict
                yield from about(
                    verdict.relation,
                    [comparison.second, comparison.first],
                    stage=verdict.stage,
                    probability=verdict.probability,
                    sure=verdict.sure,
                    judge=placed.judge,
                )
        case Retracted.type:
            yield from about("retract", Retracted.of(event).observations)
        case Resolved.type:
            resolved = Resolved.of(event)
            yield from about("resolve", [resolved.winner, *resolved.losers])
        case Regrouped.type:
            regrouped = Regrouped.of(event)
            yield from about(regrouped.action, [member for group in regrouped.groups for member in group])


def _timeline(beliefs: Beliefs, episode: Episode) -> list[Memory]:
    if episode.statement == UNPLACED:
        return [beliefs.memory(episode)]
    episodes = beliefs.ledger.timeline(episode.statement).episodes
    index = episodes.index(episode)
    return [
        beliefs.memory(near)
        for near in episodes[max(0, index - NEIGHBOURS_SHOWN) : index + NEIGHBOURS_SHOWN + 1]
    ]
