"""Every error leaves as a problem document."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from accord.memory.errors import AccordError, InvalidInput, NotFound
from accord.memory.inputs import describe_fault
from accord.wire.problems import MEDIA_TYPE, problem_of

PROBLEM = {
    "type": "object",
    "description": "RFC 9457. `error` names the class. A conflict adds `version`, `changed` and more.",
    "properties": {name: {"type": "string"} for name in ("type", "title", "detail", "error")}
    | {"status": {"type": "integer"}},
    "required": ["title", "status", "detail", "error"],
}
_CONTENT = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused, and nothing was written.", **_CONTENT},
    503: {"description": "A database or model failed.", **_CONTENT},
}


class HttpError(Exception):
    """An error with a status code that does not follow from its class."""

    def __init__(
        self, status: int | None, error: AccordError, headers: Mapping[str, str] | None = None
    ) -> None:
        self.status, self.error, self.headers = status, error, headers

    def response(self) -> Response:
        problem = problem_of(self.error, self.status)
        return Response(json.dumps(problem), problem["status"], self.headers, MEDIA_TYPE)


async def respond_with_problem(request: Request, error: Exception) -> Response:
    return _translated(request, error).response()


HANDLED = (HttpError, AccordError, RequestValidationError, HTTPException, Exception)


def _translated(request: Request, error: Exception) -> HttpError:
    match error:
        case HttpError():
            return error
        case AccordError():
            return HttpError(None, error)
        case RequestValidationError() if not error.__cause__:
            fault = error.errors()[0]
            return HttpError(None, InvalidInput(describe_fault(fault | {"loc": fault["loc"][1:]})))
        case RequestValidationError() | HTTPException(status_code=400):
            return HttpError(
                400, InvalidInput(f"the body is not JSON ({error.__cause__}); send JSON in UTF-8")
            )
        case HTTPException():
            kind = NotFound if error.status_code == 404 else InvalidInput
            unknown = kind(f"there is no {request.method} at this path; see /openapi.json")
            return HttpError(error.status_code, unknown, error.headers)
    # The server's log gets the traceback. It may hold what this caller must not see.
    return HttpError(500, AccordError("the server failed unexpectedly; see its log"))
