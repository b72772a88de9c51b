"""Checks new observations, appends them to the log and reads them back."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator
from sqlalchemy import Connection

from accord.memory import inputs
from accord.memory.errors import InvalidInput, KeyReused, NotFound
from accord.memory.events import OBSERVED, Draft, Event, damaged
from accord.memory.inputs import Input, Instant, JsonObject, Name, PastInstant, Probability, Text, checked
from accord.memory.log import Log, key_digest
from accord.memory.observations import Claim, Observation, observation_id, position_of

MAX_BATCH = 100_000
MAX_BATCH_CHARACTERS = 256 * 1024 * 1024
MAX_LIST = 256
_ENVELOPE = frozenset({"agent", "observed_at", "key"})


def _claim_fields(claim: object) -> object:
    if isinstance(claim, Claim):
        return asdict(claim)
    if isinstance(claim, tuple | list) and len(claim) == 3:
        return dict(zip(("subject", "attribute", "value"), claim, strict=True))
    if not isinstance(claim, Mapping | NewClaim):
        raise ValueError("must be (subject, attribute, value) or an accord.Claim")
    return claim


def _check_value(value: object) -> object:
    if not isinstance(value, str | int | float):
        raise ValueError("must be text, a number or a boolean")
    return inputs.check_text(value) if isinstance(value, str) else inputs.check_json(value)


def _check_id(id: str) -> str:
    position_of(id)
    return id


class NewClaim(Input):
    subject: Name
    attribute: Name
    value: Annotated[bool | int | float | str, BeforeValidator(_check_value)]
    many: StrictBool | None = False


class NewObservation(Input):
    text: Text
    agent: Name
    session: Name | None = None
    observed_at: PastInstant | None = None
    expires_at: Instant | None = None
    claim: Annotated[NewClaim, BeforeValidator(_claim_fields)] | None = None
    tags: list[Name] = Field(default_factory=list, max_length=MAX_LIST)
    metadata: JsonObject = Field(default_factory=dict)
    confidence: Probability | None = None
    derived_from: list[Annotated[Name, AfterValidator(_check_id)]] = Field(
        default_factory=list, max_length=MAX_LIST
    )
    key: Name | None = None

    @model_validator(mode="after")
    def _expires_afterwards(self) -> Self:
        if self.observed_at and self.expires_at and self.expires_at <= self.observed_at:
            raise ValueError("expires_at must be later than observed_at")
        return self

    def draft(self) -> Draft:
        given = self.model_fields_set - _ENVELOPE
        payload = self.model_dump(mode="json", include=given, exclude_defaults=True)
        return Draft(OBSERVED, self.agent, payload, self.observed_at, self.key)


def check_rows(rows: Iterable[Mapping[str, Any]]) -> Iterator[NewObservation]:
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise InvalidInput(f"rows must be a list of dicts, not {type(rows).__name__}")
    batch = list(islice(rows, MAX_BATCH + 1))
    if len(batch) > MAX_BATCH:
        raise InvalidInput(f"rows holds more than {MAX_BATCH:,} observations; send them in several batches")
    size = 0
    for number, given in enumerate(batch, 1):
        row = checked(NewObservation, given, f"row {number}: ")
        size += len(row.text) + (len(str(row.metadata)) if row.metadata else 0)
        if size > MAX_BATCH_CHARACTERS:
            raise InvalidInput(
                f"rows holds more than {MAX_BATCH_CHARACTERS:,} characters; send them in several batches"
            )
        yield row


def observe(log: Log, rows: Iterable[NewObservation]) -> list[Observation]:
    """Append all rows or none. A row whose key is known is answered with the first observation."""
    drafts = [row.draft() for row in rows]
    if not any(draft.key or "derived_from" in draft.payload for draft in drafts):
        return [observation_of(event) for event in log.commit(drafts)]
    digests = [key_digest(draft) for draft in drafts]
    with log.database.write() as connection:
        known: dict[str, Event] = {}
        if any(digests):
            log.lock(connection)
            known = log.keyed(connection, set(filter(None, digests)))
        # A row without a key stands for itself; of rows that share a key, the first stands for all.
        slots = [digest or str(number) for number, digest in enumerate(digests)]
        fresh: dict[str, Draft] = {}
        for slot, draft in zip(slots, drafts, strict=True):
            if slot not in known:
                fresh.setdefault(slot, draft)
        find(
            log, connection, {id for draft in fresh.values() for id in draft.payload.get("derived_from", ())}
        )
        known.update(zip(fresh, log.append(connection, list(fresh.values())), strict=True))
        return [_answer(draft, known[slot]) for slot, draft in zip(slots, drafts, strict=True)]


def _answer(draft: Draft, event: Event) -> Observation:
    if event.payload is None:
        # It was forgotten since. The retry is acknowledged, and does not bring it back.
        event = replace(event, payload=draft.payload)
    same_time = draft.observed_at in (None, event.observed_at)
    if event.type != OBSERVED or event.payload != draft.payload or not same_time:
        raise KeyReused(f"key {draft.key!r} was used for other content by {draft.agent!r}; choose a new key")
    return observation_of(event)


def find(log: Log, connection: Connection, ids: Collection[str]) -> list[Observation]:
    """The observations that these ids, of observations or of memories, are named after."""
    stored = observations_at(log, connection, [position_of(id) for id in ids])
    for id in ids:
        if position_of(id) not in stored or stored[position_of(id)].id[1:] != id[1:]:
            raise NotFound(f"there is no {id} in namespace {log.namespace!r}; check the id and the namespace")
    return [stored[position_of(id)] for id in ids]


def observations_at(log: Log, connection: Connection, positions: Collection[int]) -> dict[int, Observation]:
    return {
        observation.position: observation
        for observation in observations_in(log.at(connection, positions).values())
    }


def observations_in(events: Iterable[Event]) -> list[Observation]:
    """The observations among these events, less those that were erased."""
    return [observation_of(event) for event in events if event.type == OBSERVED and event.payload is not None]


def observation_of(event: Event) -> Observation:
    event.require_readable()
    try:
        fields = dict(event.payload or {})
        if "claim" in fields:
            fields["claim"] = Claim(**fields["claim"])
        if "expires_at" in fields:
            fields["expires_at"] = datetime.fromisoformat(fields["expires_at"])
        return Observation(
            id=observation_id(event.position, event.recorded_at),
            position=event.position,
            agent=event.agent,
            observed_at=event.observed_at,
            recorded_at=event.recorded_at,
            **fields,
        )
    except (TypeError, ValueError):
        raise damaged(event.position) from None
