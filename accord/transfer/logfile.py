"""The log as JSON Lines: one event to a line, the last one marked so that a file cut short is noticed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import IO, Any

from pydantic import Field
from pydantic_core import to_json
from sqlalchemy import Connection

from accord.forget import erase
from accord.memory.errors import InvalidInput
from accord.memory.events import OBSERVED, Event, Forgotten
from accord.memory.inputs import Input, Instant, Name, PastInstant, checked
from accord.memory.log import PAGE, Log
from accord.memory.observe import NewObservation
from accord.memory.progress import announce
from accord.projections.projector import Projector, View
from accord.transfer.importing import Imported


class _Line(Input):
    position: int = Field(strict=True)
    type: Name
    schema_version: int = Field(strict=True, ge=1)
    agent: Name
    observed_at: Instant
    recorded_at: PastInstant
    key: Name | None = None
    payload: dict[str, Any] | None = None
    last: bool = False


def export(events: Iterable[Event], file: IO[bytes]) -> int:
    """Returns the number of events written."""
    count = 0
    for event, following in pairwise(chain(events, [None])):
        line = to_json(event)
        file.write(line + b"\n" if following else line[:-1] + b',"last":true}\n')
        count += 1
    return count


def is_event(row: object) -> bool:
    return isinstance(row, dict) and {"position", "schema_version", "recorded_at"} <= row.keys()


def restore(log: Log, views: Sequence[View], rows: Iterable[tuple[str, Any]]) -> Imported:
    """All or nothing. The namespace must be empty, or hold the beginning of this same log."""
    events, added, skipped = _events(rows), 0, 0
    with log.database.write() as connection:
        head = log.lock(connection)
        while page := list(islice(events, PAGE)):
            known = [event for event in page if event.position <= head]
            _require_same(log, connection, known)
            fresh = page[len(known) :]
            log.copy(connection, fresh)
            for view in views:
                Projector(log, view).catch_up_within(connection)
            # The file holds what was erased while it was being written, and the store what was erased since.
            for event in fresh:
                if event.type == Forgotten.type:
                    erase(log, connection, Forgotten.of(event))
            added, skipped = added + len(fresh), skipped + len(known)
            announce("Restoring", added + skipped, None)
    announce("Restoring", 1, 1)
    return Imported(added, skipped)


def _events(rows: Iterable[tuple[str, Any]]) -> Iterator[Event]:
    line = None
    for position, (place, row) in enumerate(rows, 1):
        previous, line = line, checked(_Line, row, f"{place}: ")
        if line.position != position or (previous and line.recorded_at < previous.recorded_at):
            raise InvalidInput(f"{place}: expected event {position}; the file was edited, so export it again")
        event = Event(**{name: value for name, value in line if name != "last"})
        event.require_readable()
        _check_payload(event, place)
        yield event
    if line and not line.last:
        raise InvalidInput(f"the file stops at event {line.position}, before its end; export it again")


def _check_payload(event: Event, place: str) -> None:
    if event.type == OBSERVED and event.payload is not None:
        checked(NewObservation, {**event.payload, "agent": event.agent}, f"{place}: ")
    try:
        json.dumps(event.payload, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise InvalidInput(f"{place}: payload holds NaN or a lone surrogate; export it again") from None


def _require_same(log: Log, connection: Connection, events: Sequence[Event]) -> None:
    stored = log.at(connection, [event.position for event in events])
    for event in events:
        if replace(stored[event.position], payload=None) != replace(event, payload=None):
            raise InvalidInput(
                f"namespace {log.namespace!r} has another event {event.position}; "
                "import an exported log into an empty store or namespace"
            )
