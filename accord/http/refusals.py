"""Every error leaves as a problem document."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from accord.memory.errors import AccordError, InvalidInput, NotFound
from accord.wire.problems import MEDIA_TYPE, problem_of


class Refusal(Exception):
    """An error whose status code is HTTP's business, and does not follow from its class."""

    def __init__(self, status: int, error: AccordError, headers: Mapping[str, str] | None = None) -> None:
        self.status, self.error, self.headers = status, error, headers

    def response(self) -> Response:
        return _response(problem_of(self.error, self.status), self.headers)


async def refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return error.response()
    if isinstance(error, AccordError):
        return _response(problem_of(error))
    if isinstance(error, HTTPException):
        kind = NotFound if error.status_code == 404 else InvalidInput
        unknown = kind(f"there is no {request.method} at this path; see /openapi.json")
        return Refusal(error.status_code, unknown, error.headers).response()
    # The server's log gets the traceback. It may hold what this caller must not see.
    return Refusal(500, AccordError("the server failed unexpectedly; see its log")).response()


def _response(problem: dict[str, Any], headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(problem), problem["status"], headers, MEDIA_TYPE)
