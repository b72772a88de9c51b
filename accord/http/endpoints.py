"""Declares endpoints to FastAPI, which parses their requests and describes them in OpenAPI.

FastAPI is told the arguments' types but checks none. The store's own models do that, once the path, the
query and the body are joined, so that an error reads the same through every interface.
"""

import re
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from copy import copy
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Body, FastAPI, Header, Query
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Json, SkipValidation, create_model
from pydantic_core import to_json
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response

from accord.access import Caller
from accord.http.auth import decoded
from accord.http.errors import PROBLEM, PROBLEMS
from accord.memory.errors import InvalidInput
from accord.memory.inputs import Input, InputT, checked
from accord.memory.tokens import Role
from accord.threads import Pool
from accord.wire.operations import QUERY_VERBS, Nothing

_ALIASES = {"q": "query", "tag": "tags"}
_HEADERS = {
    "if_match": '^"[0-9]+"$',
    "if_none_match": '^([*]|"[0-9]+")$',
    "idempotency_key": "^[!-~]{1,256}$",
}


@dataclass(frozen=True)
class Call:
    request: Request
    caller: Caller
    values: dict[str, Any]
    """The arguments from the path, the query, the body and `Idempotency-Key`."""
    body: Any

    def checked(self, model: type[InputT], values: Mapping[str, Any]) -> InputT:
        # A URL holds only text, so numbers in one have to be converted.
        return checked(model, values, from_text=not self.body)


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, headers, "application/json")


def add_endpoint(
    app: FastAPI,
    verb: str,
    path: str,
    handle: Callable[[Call], Response],
    *,
    name: str,
    role: Role = "reader",
    pool: Pool = "quick",
    arguments: type[Input] = Nothing,
    omit: Collection[str] = (),
    headers: Collection[str] = (),
    batch: bool = False,
    responses: Mapping[int, Any] | None = None,
    **route: Any,
) -> None:
    """`omit` names the arguments that follow from the verb. With `batch`, the body may be an array."""
    in_path, keyed = re.findall(r"{(\w+)}", path), "key" in arguments.model_fields

    async def endpoint(request: Request, body: Any, query: BaseModel | None = None, **rest: Any) -> Response:
        if not isinstance(body, dict | None) and not (batch and isinstance(body, list)):
            raise InvalidInput(f"the body must be a JSON object, not {type(body).__name__}")
        named = {name: decoded(rest[name]) for name in in_path if name != "namespace"}
        if (key := rest.get("idempotency_key")) is not None:
            named["key"] = key
        values = _joined(body if isinstance(body, dict) else {}, _from_query(request, query), named)
        call = Call(request, request.state.caller, values, body)
        response: Response = await app.state.authenticator.pools.run(pool, handle, call)
        return response

    in_query = verb in QUERY_VERBS
    declared: Any = _declared(name, arguments, {*in_path, *omit}, in_query)
    required: dict[str, Any] = {"request": Request, **dict.fromkeys(in_path, str)}
    if in_query:
        required["query"] = Annotated[declared, Query()]
    body = Any if in_query else declared | list[declared] if batch else declared
    optional: dict[str, Any] = {"body": Annotated[body, SkipValidation, Body()]}
    for header in (*headers, *["idempotency_key"] * keyed):
        optional[header] = Annotated[str, Header(json_schema_extra={"pattern": _HEADERS[header]})]
    endpoint.__signature__ = _signature(required, optional)  # type: ignore[attr-defined]
    app.router.add_api_route(
        path.replace("{name}", "{name:path}"),
        endpoint,
        methods=[verb],
        name=name,
        operation_id=name,
        responses={**PROBLEMS, **(responses or {})},  # type: ignore[dict-item]
        openapi_extra={"security": [{"token": []}], "x-role": role},
        route_class_override=_AuthenticatedRoute,
        **route,
    )


def complete_openapi(document: dict[str, Any]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["components"]["schemas"]["Problem"] = PROBLEM
    # A body is read under every verb, so that no argument is ignored, but these are not meant to have one.
    for operations in document["paths"].values():
        for verb in QUERY_VERBS:
            operations.get(verb.lower(), {}).pop("requestBody", None)
    return document


class _AuthenticatedRoute(APIRoute):
    """FastAPI reads the body before it runs a dependency, so a dependency would check the token too late."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()
        role = (self.openapi_extra or {})["x-role"]

        async def authenticated(request: Request) -> Response:
            # Every body is JSON, whatever type a plain `curl -d` gives it.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(await request.app.state.authenticator.admit(request, role))

        return authenticated


def _declared(name: str, arguments: type[Input], omit: Collection[str], in_query: bool) -> type[BaseModel]:
    """The arguments that go in the query or the body."""
    fields: dict[str, Any] = {}
    for key, field in arguments.model_fields.items():
        if key not in omit:
            field = copy(field)
            # The token gives the agent, and `q` may give the query.
            if key == "agent" or (in_query and key == "query"):
                field.default = None
            kind: Any = field.rebuild_annotation()
            kind = Json if in_query and key == "where" else Annotated[kind, SkipValidation]
            default = ... if field.is_required() else field.get_default(call_default_factory=True)
            fields[key] = (kind, default)
    # A query keeps unknown names, for `_ALIASES` and for the call's own model to refuse.
    return create_model(
        f"{name}_arguments", __config__=ConfigDict(extra="allow" if in_query else "forbid"), **fields
    )


def _signature(required: Mapping[str, Any], optional: Mapping[str, Any]) -> Signature:
    return Signature(
        [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for parameters, default in ((required, Parameter.empty), (optional, None))
            for name, annotation in parameters.items()
        ]
    )


def _from_query(request: Request, query: BaseModel | None) -> dict[str, Any]:
    """FastAPI would take the last of a repeated parameter, and replace bytes that are not UTF-8."""
    decoded(request.scope["query_string"])
    parsed, values = dict(query or request.query_params), {}
    for written in request.query_params:
        name, value = _ALIASES.get(written, written), parsed[written]
        if name in values or (len(request.query_params.getlist(written)) > 1 and not isinstance(value, list)):
            raise InvalidInput(f"{name!r:.60} is given twice; give it once")
        values[name] = value
    return values


def _joined(*sources: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for source in sources:
        for name, value in source.items():
            if values.get(name) not in (None, value):
                raise InvalidInput(f"{name!r:.60} is given twice, with different values; give it once")
            values[name] = value
    return values
