"""The keyword arguments of `observe` and `recall`, for editors and type checkers."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Required, TypedDict

from accord.memory.decisions import Status
from accord.memory.observations import Claim

When = datetime | str


class ObserveOptions(TypedDict, total=False):
    agent: Required[str]
    session: str | None
    observed_at: When | None
    expires_at: When | None
    claim: Claim | tuple[str, str, str | float] | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    confidence: float | None
    derived_from: Sequence[str] | None
    key: str | None


class RecallOptions(TypedDict, total=False):
    k: int
    as_of: When | None
    known_at: When | None
    since: When | None
    until: When | None
    agent: str | None
    session: str | None
    tags: str | Sequence[str] | None
    status: Status | Sequence[Status] | None
    where: Mapping[str, Any] | None
    min_confidence: float | None
    max_tokens: int | None
