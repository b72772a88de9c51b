"""The arguments of reads."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from accord.memory.events import Status
from accord.memory.inputs import Input, Instant, JsonObject, Name, Probability, Text
from accord.projections.belief.memories import RECALLED

MAX_K = 10_000

_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Statuses = Annotated[frozenset[Status], _listed]


class Query(Input):
    query: Text
    k: int = Field(10, strict=True, ge=1, le=MAX_K)
    as_of: Instant | None = None
    known_at: Instant | None = None
    since: Instant | None = None
    until: Instant | None = None
    agent: Name | None = None
    session: Name | None = None
    tags: Annotated[list[Name], Field(max_length=256), _listed] | None = None
    status: Statuses = RECALLED
    where: JsonObject | None = None
    min_confidence: Probability = 0
    max_tokens: int | None = Field(None, strict=True, ge=1)


class Listing(Input):
    status: Statuses | None = None
    after: int = Field(0, strict=True, ge=0, lt=2**63)
