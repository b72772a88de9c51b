"""Corrections, which people and agents make by hand. Each is an event, and takes effect at once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from datetime import timedelta

from pydantic import Field

from accord.memory.errors import InvalidInput, NotAllowed
from accord.memory.events import Body, Configured, Consolidated, Regrouped, Resolved, Retracted
from accord.memory.inputs import Duration, Input, Name, Probability, checked
from accord.memory.observations import Observation, names_memory
from accord.projections.belief.beliefs import UNPLACED, Beliefs
from accord.projections.belief.memories import Memory, MemoryState
from accord.projections.loader import EvidenceLoader
from accord.projections.projector import Projector
from accord.projections.text import normalise
from accord.projections.views import changing_views

Plan = tuple[Body | None, Sequence[int]]
"""The event, or None if things already stand that way, and observations of the memories to show."""


class Signed(Input):
    agent: Name


class Merging(Input):
    ids: list[Name] = Field(min_length=2, max_length=1000)


class Rating(Input):
    name: Name
    reliability: Probability | None = None


class Configuring(Input):
    dispute_window: Duration


def correct(beliefs_view: Projector, agent: str, plan: Callable[[EvidenceLoader], Plan]) -> list[Memory]:
    """Append what `plan` makes of the present beliefs. If they move meanwhile, plan again."""
    checked(Signed, {"agent": agent})
    log = beliefs_view.log
    while True:
        loader = EvidenceLoader(beliefs_view)
        body, shown = plan(loader)
        if body is None:
            break
        with changing_views(log, body.type) as connection:
            if beliefs_view.checkpoint(connection).revision == loader.revision:
                log.append(connection, [body.by(agent)])
                break
    loader = EvidenceLoader(beliefs_view)
    loader.load(shown)
    beliefs = loader.beliefs()
    return [beliefs.memory(state) for state in dict.fromkeys(map(beliefs.state, shown)) if state]


def retract(loader: EvidenceLoader, id: str, only_by: str | None) -> Plan:
    beliefs, observation, state = loader.find(id)
    named = state.members if names_memory(id) else [observation]
    if only_by and not (named := [member for member in named if member.agent == only_by]):
        raise NotAllowed(f"{only_by} did not observe {id}; observe what is true instead, or ask an operator")
    gone = {member.position for member in named} - beliefs.evidence.retracted.keys()
    remaining = min({member.position for member in state.members} - gone, default=None)
    return Retracted(observations=sorted(gone), heir=remaining) if gone else None, [observation.position]


def resolve(loader: EvidenceLoader, id: str) -> Plan:
    beliefs, _, winner = _find_unretracted(loader, id)
    # Choosing a superseded memory overrules all that has replaced it since.
    losers, later = list(beliefs.odds.rivals(winner)), winner.successor
    losers += [update for _, update in winner.outdated]
    losers += [*beliefs.odds.doubters(winner), *winner.doubts]
    while later and later.statement != winner.statement and later not in losers:
        losers += [later, *beliefs.odds.rivals(later)]
        later = later.successor
    if not losers:
        raise InvalidInput(f"{id} has no rival to overrule; list the open disputes with conflicts")
    first = winner.members[0].position
    overruled = {
        observation.position
        for loser in losers
        if loser.statement != winner.statement
        for observation in loser.members
    }
    return Resolved(winner=first, losers=sorted(overruled)), [first]


def merge(loader: EvidenceLoader, ids: Sequence[str]) -> Plan:
    named = [_find_unretracted(loader, id)[1:] for id in ids]
    group = {position for _, state in named for position in _statement(loader, state)}
    changes = len(group) > len(_statement(loader, named[0][1]))
    shown = max((observation for observation, _ in named), key=lambda observation: observation.observed_at)
    return Regrouped(action="merge", groups=[sorted(group)]) if changes else None, [shown.position]


def split(loader: EvidenceLoader, id: str) -> Plan:
    """Take one observation out, or split a memory by the coarsest difference among its observations."""
    _, named, state = _find_unretracted(loader, id)
    if len(state.members) < 2:
        raise InvalidInput(f"{id} rests on one observation, so there is nothing to split; retract it instead")
    evidence = loader.evidence
    positions = _statement(loader, state)
    judged = _as_judged(loader, positions)
    seams: list[Callable[[Observation], Hashable]] = (
        [
            lambda observation: judged.get(observation.position, observation.position),
            lambda observation: (normalise(observation.text), observation.claim),
            lambda observation: observation.position,
        ]
        if names_memory(id)
        else [lambda observation: observation.position == named.position]
    )
    seam = next(seam for seam in seams if len(set(map(seam, state.members))) > 1)
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for position in sorted(positions):
        groups[seam(evidence.observations.get(position, state.members[0]))].append(position)
    return Regrouped(action="split", groups=list(groups.values())), [
        observation.position for observation in state.members
    ]


def rate(loader: EvidenceLoader, name: str, reliability: float | None) -> Plan:
    rated = loader.timelines.trust.rated
    others = {other: value for other, value in rated.pinned.items() if other != name}
    pinned = others if reliability is None else others | {name: reliability}
    return rated.model_copy(update={"pinned": pinned}) if pinned != rated.pinned else None, []


def configure(_: EvidenceLoader, dispute_window: timedelta) -> Plan:
    return Configured(dispute_window=dispute_window.total_seconds()), []


def _find_unretracted(loader: EvidenceLoader, id: str) -> tuple[Beliefs, Observation, MemoryState]:
    beliefs, observation, state = loader.find(id)
    if state.ending == "retracted" or (
        observation.position in beliefs.evidence.retracted and not names_memory(id)
    ):
        raise InvalidInput(f"{id} was retracted; observe it again if it holds")
    return beliefs, observation, state


def _as_judged(loader: EvidenceLoader, positions: Sequence[int]) -> dict[int, int]:
    """The statement that the judge last chose for each observation before anyone regrouped it."""
    judged: dict[int, int] = {}
    regrouped: set[int] = set()
    for event in loader.decisions_about(positions):
        if event.type == Regrouped.type:
            regrouped.update(*Regrouped.of(event).groups)
        elif event.type == Consolidated.type:
            placed = Consolidated.of(event)
            if placed.observation not in regrouped or placed.observation not in judged:
                judged[placed.observation] = placed.statement
    return judged


def _statement(loader: EvidenceLoader, state: MemoryState) -> list[int]:
    if state.statement == UNPLACED:
        return [observation.position for observation in state.members]
    return loader.evidence.members[state.statement]
