"""Open disputes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from accord.projections.belief.beliefs import Beliefs
from accord.projections.belief.episode import Episode
from accord.projections.belief.memories import Memory
from accord.projections.belief.timeline import Timeline


@dataclass(frozen=True)
class Dispute:
    id: str
    """Of the memory that leads."""
    memories: list[Memory]
    """The likeliest first."""
    margin: float
    """By how much the first leads the second in confidence."""
    kind: Literal["dispute"] = "dispute"


def open_disputes(questions: Iterable[tuple[Beliefs, Timeline]]) -> list[Dispute]:
    """The closest first."""
    found = []
    for beliefs, timeline in questions:
        for sides in _sides(beliefs, timeline):
            memories = [beliefs.memory(side) for side in beliefs.ranked(sides)]
            found.append(Dispute(memories[0].id, memories, memories[0].confidence - memories[1].confidence))
    return sorted(found, key=lambda dispute: dispute.margin)


def _sides(beliefs: Beliefs, timeline: Timeline) -> Iterator[list[Episode]]:
    """Each leading memory with its rivals, so that resolving for it settles the whole entry."""
    listed: set[Episode] = set()
    for episode in beliefs.ranked(timeline.standing.values()):
        if episode not in listed and (rivals := beliefs.odds.rivals(episode)):
            listed.update(rivals)
            yield [episode, *rivals]
