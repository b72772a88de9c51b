"""Adds a file's observations to a store. A second run adds nothing twice."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, Protocol

from accord.memory.errors import InvalidInput
from accord.memory.inputs import checked
from accord.memory.observations import Observation
from accord.memory.observe import NewObservation
from accord.memory.progress import announce
from accord.status import StoreStatus
from accord.transfer.cells import AmbiguousDate
from accord.transfer.dialects import SYNONYMS, observations
from accord.transfer.sources import read_rows

BATCH = 500


@dataclass(frozen=True)
class Imported:
    added: int
    """Observations or, from an exported log, events."""
    skipped: int
    """Those that the store had already, or has forgotten."""


class Destination(Protocol):
    """What an import needs of a store."""

    def observe_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Observation]: ...

    def status(self) -> StoreStatus: ...

    def _restore(self, rows: Iterable[tuple[str, Any]]) -> Imported: ...


def import_observations(
    store: Destination, file: IO[bytes], agent: str | None, day_first: bool | None
) -> Imported:
    """The whole file is checked first, so a bad row leaves the store as it was."""
    total, day_first = _check_file(file, agent, day_first)
    rows, done, added = _keyed_rows(file, agent, day_first), 0, 0
    head = store.status().position
    while batch := list(islice(rows, BATCH)):
        fresh = {each.position for each in store.observe_many(batch) if each.position > head}
        head = max(fresh, default=head)
        done, added = done + len(batch), added + len(fresh)
        announce("Importing", done, total)
    return Imported(added, total - added)


def _check_file(file: IO[bytes], agent: str | None, day_first: bool | None) -> tuple[int, bool | None]:
    """Returns the number of rows, and `day_first`. An ambiguous date takes the one order that fits all."""
    try:
        return _count(file, agent, day_first), day_first
    except InvalidInput as error:
        fitting = []
        for order in (True, False) if isinstance(error.__cause__, AmbiguousDate) else ():
            with suppress(InvalidInput):
                fitting.append((_count(file, agent, order), order))
        if len(fitting) != 1:
            raise
        return fitting[0]


def _count(file: IO[bytes], agent: str | None, day_first: bool | None) -> int:
    total = 0
    for total, _ in enumerate(_keyed_rows(file, agent, day_first), 1):
        if total % BATCH == 0:
            announce("Checking", total, None)
    announce("Checking", total, total)
    return total


def _keyed_rows(file: IO[bytes], agent: str | None, day_first: bool | None) -> Iterator[dict[str, Any]]:
    """A row's key comes from its content, so it is the same in a file that has grown or been resaved."""
    repeats: Counter[bytes] = Counter()
    for place, found in read_rows(file, SYNONYMS["text"]):
        try:
            rows = [checked(NewObservation, row) for row in observations(found, agent, day_first)]
        except ValueError as error:
            remedy = "; add it, or pass --agent" if str(error) == "agent is required" else ""
            raise InvalidInput(f"{place}: {error}{remedy}") from error
        for row in rows:
            fields = row.model_dump(mode="json", exclude_defaults=True)
            digest = hashlib.blake2b(json.dumps(fields, sort_keys=True).encode(), digest_size=16).digest()
            # Equal rows are kept apart, since a value may return.
            repeats[digest] += 1
            yield {"key": f"import {digest.hex()} {repeats[digest]}", **fields}
