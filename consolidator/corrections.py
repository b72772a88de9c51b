"""What people and agents decide by hand. Each correction is an event, and takes effect at once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from accord.memory.decisions import Consolidated, Regrouped, Resolved, Retracted
from accord.memory.errors import InvalidInput, NotAllowed
from accord.memory.events import Body
from accord.memory.ids import names_memory
from accord.memory.inputs import Input, Name, checked
from accord.memory.observations import Observation
from accord.projections.belief.beliefs import UNPLACED, Beliefs
from accord.projections.belief.episode import Episode
from accord.projections.belief.memories import Memory
from accord.projections.reader import Reader
from accord.projections.text import normalise

Plan = tuple[Body | None, Sequence[int]]
"""The event, or None if things already stand that way, and observations of the memories to show."""
Planner = Callable[[Beliefs], Plan]


class _Author(Input):
    agent: Name


def correct(reader: Reader, agent: str, plan: Planner) -> list[Memory]:
    """Append what `plan` makes of the present beliefs. If they move meanwhile, plan again."""
    checked(_Author, {"agent": agent})
    log, projector = reader.log, reader.projector
    while True:
        with reader.beliefs() as beliefs:
            body, shown = plan(beliefs)
        if body is None:
            break
        with log.database.write() as connection:
            log.lock(connection)
            if projector.catch_up_within(connection).revision == beliefs.ledger.revision:
                log.append(connection, [body.by(agent)])
                projector.catch_up_within(connection)
                break
    with reader.beliefs() as beliefs:
        return [beliefs.memory(episode) for episode in dict.fromkeys(map(beliefs.episode, shown)) if episode]


def retract(beliefs: Beliefs, id: str, only_by: str | None) -> Plan:
    seen, episode = beliefs.find(id)
    named = episode.members if names_memory(id) else [seen]
    if only_by and not (named := [own for own in named if own.agent == only_by]):
        raise NotAllowed(f"{only_by} did not observe {id}; observe what is true instead, or ask an operator")
    gone = {own.position for own in named} - beliefs.evidence.retracted.keys()
    heir = min({own.position for own in episode.members} - gone, default=None)
    return Retracted(observations=sorted(gone), heir=heir) if gone else None, [seen.position]


def resolve(beliefs: Beliefs, id: str) -> Plan:
    _, winner = _in_play(beliefs, id)
    # Choosing a superseded memory overrules all that has replaced it since.
    losers, later = list(beliefs.odds.rivals(winner)), winner.successor
    losers += [update for _, update in winner.outdated]
    while later and later.statement != winner.statement and later not in losers:
        losers += [later, *beliefs.odds.rivals(later)]
        later = later.successor
    if not losers:
        raise InvalidInput(f"{id} has no rival to overrule; list the open disputes with conflicts")
    first = winner.members[0].position
    overruled = {
        seen.position for loser in losers if loser.statement != winner.statement for seen in loser.members
    }
    return Resolved(winner=first, losers=sorted(overruled)), [first]


def merge(beliefs: Beliefs, ids: Sequence[str]) -> Plan:
    named = [_in_play(beliefs, id) for id in ids]
    group = {position for _, episode in named for position in _statement(beliefs, episode)}
    changes = len(group) > len(_statement(beliefs, named[0][1]))
    shown = max((seen for seen, _ in named), key=lambda seen: seen.observed_at)
    return Regrouped(action="merge", groups=[sorted(group)]) if changes else None, [shown.position]


def split(beliefs: Beliefs, id: str) -> Plan:
    """Take one observation out, or part a memory along the widest seam that it has."""
    named, episode = _in_play(beliefs, id)
    if len(episode.members) < 2:
        raise InvalidInput(f"{id} rests on one observation, so there is nothing to split; retract it instead")
    evidence = beliefs.evidence
    positions = _statement(beliefs, episode)
    first_placed = {
        placed.observation: placed.statement
        for event in reversed(beliefs.ledger.decisions_about(positions))
        if event.type == Consolidated.type and (placed := Consolidated.of(event))
    }
    seams: list[Callable[[Observation], Hashable]] = (
        [
            lambda seen: first_placed.get(seen.position, seen.position),
            lambda seen: (normalise(seen.text), seen.claim),
            lambda seen: seen.position,
        ]
        if names_memory(id)
        else [lambda seen: seen.position == named.position]
    )
    seam = next(seam for seam in seams if len(set(map(seam, episode.members))) > 1)
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for position in sorted(positions):
        groups[seam(evidence.observations.get(position, episode.members[0]))].append(position)
    return Regrouped(action="split", groups=list(groups.values())), [
        seen.position for seen in episode.members
    ]


def rate(beliefs: Beliefs, name: str, reliability: float | None) -> Plan:
    rated = beliefs.ledger.trust.rated
    others = {other: value for other, value in rated.pinned.items() if other != name}
    pinned = others if reliability is None else others | {name: reliability}
    return rated.model_copy(update={"pinned": pinned}) if pinned != rated.pinned else None, []


def _in_play(beliefs: Beliefs, id: str) -> tuple[Observation, Episode]:
    seen, episode = beliefs.find(id)
    if episode.ending == "retracted" or (
        seen.position in beliefs.evidence.retracted and not names_memory(id)
    ):
        raise InvalidInput(f"{id} was retracted; observe it again if it holds")
    return seen, episode


def _statement(beliefs: Beliefs, episode: Episode) -> list[int]:
    if episode.statement == UNPLACED:
        return [seen.position for seen in episode.members]
    return beliefs.evidence.members[episode.statement]
