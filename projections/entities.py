"""Everything believed about one thing, from all agents."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from accord.memory.observations import memory_id, position_of
from accord.projections.belief.memories import Memory

if TYPE_CHECKING:
    from accord.projections.search.index import Index


@dataclass(frozen=True, slots=True)
class Neighbour:
    name: str
    memory_ids: list[str]
    """The memories that name both."""
    relations: list[str]
    """The attributes of the claims that join them."""


@dataclass(frozen=True, slots=True)
class Entity:
    name: str
    memories: list[Memory]
    """Current, disputed and pending, the most recently seen first."""
    disputes: list[Memory]
    """Those of `memories` that are disputed. Each lists its rivals."""
    neighbours: list[Neighbour]
    """The most often named with it first."""


def entity_of(name: str, hits: list[Memory], index: "Index") -> Entity:
    from accord.projections.search.graph import entity_name, linked_names

    name = entity_name(name)
    newest_first = sorted(hits, key=lambda hit: (hit.last_seen, _position(hit.id)), reverse=True)
    memories = [replace(hit, score=None) for hit in newest_first]
    joined: dict[str, dict[str, None]] = defaultdict(dict)
    relations: dict[str, set[str]] = defaultdict(set)
    for memory in memories:
        for position in filter(index.__contains__, map(_position, memory.observation_ids or [memory.id])):
            for other, relation in linked_names(index[position], name, memory.outdated).items():
                joined[other][memory.id] = None
                relations[other].update(filter(None, [relation]))
    neighbours = [Neighbour(other, list(ids), sorted(relations[other])) for other, ids in joined.items()]
    return Entity(
        name=name,
        memories=memories,
        disputes=[memory for memory in memories if memory.status == "disputed"],
        neighbours=sorted(neighbours, key=lambda neighbour: (-len(neighbour.memory_ids), neighbour.name)),
    )


def _position(id: str) -> int:
    """Of an observation, a memory or a record's version."""
    return position_of(memory_id(id))
