"""Records as notes, so that recall finds them by their current content."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from accord.memory.events import Event
from accord.memory.observations import Observation, observation_id
from accord.memory.observe import observations_in
from accord.memory.records.events import Written, record_of
from accord.projections.belief.memories import Memory
from accord.projections.search.table import RECORD_PREFIX


def notes_in(events: list[Event]) -> tuple[list[Observation], dict[str, int | None]]:
    """The observations and the last version of each record, in order; and where each record now is."""
    written = (event for event in events if event.type == Written.type and event.payload is not None)
    records = {record.name: record for record in (record_of(event, event.recorded_at) for event in written)}
    notes = [
        Observation(
            id=RECORD_PREFIX + observation_id(record.position, record.recorded_at)[1:],
            position=record.position,
            text=f"{record.name}: {'; '.join(_described(record.fields.items()))}",
            agent=record.agent,
            observed_at=record.observed_at,
            recorded_at=record.recorded_at,
            metadata=record.fields,
        )
        for record in records.values()
        if not record.deleted
    ]
    places = {name: None if record.deleted else record.position for name, record in records.items()}
    return sorted(observations_in(events) + notes, key=lambda note: note.position), places


def memory_of(note: Observation, name: str, score: float) -> Memory:
    """A record is the state itself and no report about it, so it is not in doubt."""
    return Memory(
        id=note.id,
        text=note.text,
        status="current",
        confidence=1.0,
        observation_ids=[],
        agents=[note.agent],
        rivals=[],
        valid_from=note.observed_at,
        valid_to=None,
        last_seen=note.observed_at,
        tags=[],
        record=name,
        score=score,
    )


def _described(fields: Iterable[tuple[str, Any]]) -> Iterator[str]:
    for field, value in fields:
        if value and isinstance(value, dict):
            yield from _described((f"{field}.{key}", inner) for key, inner in value.items())
        else:
            yield f"{field} = {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
