"""Errors as RFC 9457 problem documents, and back."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from http import HTTPStatus
from typing import Any

from accord.memory.errors import AccordError, InvalidInput, LeaseHeld, LeaseLost, NotAllowed, NotFound
from accord.memory.records.values import Conflict

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type[AccordError], int] = {
    InvalidInput: 422,
    NotFound: 404,
    NotAllowed: 403,
    Conflict: 409,
    LeaseHeld: 409,
    LeaseLost: 409,
}


def problem_of(error: AccordError, status: int | None = None) -> dict[str, Any]:
    status = status or next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
    problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return problem | {"error": type(error).__name__, "detail": str(error)} | details_of(error)


def details_of(error: AccordError) -> dict[str, Any]:
    """What a caller needs in order to act on the error."""
    if isinstance(error, Conflict):
        return error.to_dict()
    if isinstance(error, LeaseHeld):
        return {"holder": error.holder, "expires_at": error.expires_at and error.expires_at.isoformat()}
    return {}


def error_of(problem: Mapping[str, Any]) -> AccordError:
    kind = next((kind for kind in _kinds(AccordError) if kind.__name__ == problem["error"]), AccordError)
    if kind is Conflict:
        return Conflict.from_dict({name: problem[name] for name in Conflict.__dataclass_fields__})
    if kind is LeaseHeld:
        until = problem["expires_at"]
        return LeaseHeld(problem["detail"], problem["holder"], until and datetime.fromisoformat(until))
    return kind(problem["detail"])


def _kinds(kind: type[AccordError]) -> Iterator[type[AccordError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _kinds(child)
