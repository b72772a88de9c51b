"""From a request to a call: who makes it, on which namespace, with which arguments."""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import parse_qs, unquote

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from accord.http.refusals import Refusal
from accord.memory.errors import DatabaseError, InvalidInput, NotAllowed
from accord.memory.inputs import Input
from accord.memory.tokens import Role, Token, Tokens
from accord.namespaces import Namespaces, NamespaceStore
from accord.threads import Pool, ThreadPools
from accord.wire.arguments import MAX_BODY_BYTES, TOO_LARGE

logger = logging.getLogger("accord")

_ALIASES = {"q": "query", "tag": "tags"}


@dataclass(frozen=True)
class Call:
    request: Request
    token: Token
    store: NamespaceStore
    content: bytes

    def body(self) -> Any:
        try:
            return json.loads(self.content) if self.content else {}
        except (ValueError, RecursionError) as error:
            raise Refusal(400, InvalidInput(f"the body is not JSON ({error}); send JSON in UTF-8")) from None

    def values(self, model: type[Input], body: object) -> dict[str, Any]:
        """The arguments from the path, the query, the body and `Idempotency-Key`, which must agree."""
        if not isinstance(body, dict):
            raise InvalidInput(f"the body must be a JSON object, not {type(body).__name__}")
        path = {name: decoded(text) for name, text in self.request.path_params.items() if name != "namespace"}
        key = self.request.headers.get("idempotency-key") if "key" in model.model_fields else None
        values = dict(body)
        for given in (_from_query(self.request, model), path, {} if key is None else {"key": key}):
            for name, value in given.items():
                if values.get(name) not in (None, value):
                    raise InvalidInput(f"{name!r:.60} is given twice, with different values; give it once")
                values[name] = value
        return values

    def signed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """With the token's agent as the writer."""
        agent = self.token.agent
        if values.get("agent") not in (None, agent):
            raise NotAllowed(
                f"this token writes as {agent!r} and as no other agent; use that agent's own token"
            )
        return {**values, "agent": agent}


class Door:
    """Lets a request in, and runs it off the event loop."""

    def __init__(self, namespaces: Namespaces) -> None:
        self.namespaces = namespaces
        self.pools = ThreadPools()
        self._tokens = Tokens(namespaces.database)

    async def find(self, secret: str) -> Token | None:
        try:
            return await self.pools.run("door", self._tokens.find, secret)
        except DatabaseError as error:
            # The caller is not known yet, and the message names the database.
            logger.warning("%s", error)
            raise DatabaseError("the server cannot reach its database; see its log, and try again") from None

    async def identify(self, request: Request) -> Token:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise _unknown("a bearer token is required")
        token = await self.find(secret.strip())
        if token is None or token.state != "active":
            raise _unknown(f"the token is {token.state if token else 'not known here'}")
        return token

    async def admit(self, request: Request, role: Role) -> Call:
        """The body is read only once the token has passed."""
        token = await self.identify(request)
        namespace = decoded(request.path_params.get("namespace", "")) or token.namespace or "default"
        token.require(role, namespace)
        return Call(request, token, self.namespaces[namespace], await _content(request))

    def endpoint(self, role: Role, pool: Pool, handle: Callable[[Call], Response]) -> Callable[..., Any]:
        async def serve(request: Request) -> Response:
            return await self.pools.run(pool, handle, await self.admit(request, role))

        return serve


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, headers, "application/json")


def decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("the URL is not UTF-8; encode it as that") from None


def _unknown(cause: str) -> Refusal:
    error = NotAllowed(f"{cause}; make one with `accord token create`, and pass it as token or ACCORD_TOKEN")
    return Refusal(401, error, {"www-authenticate": "Bearer"})


async def _content(request: Request) -> bytes:
    too_large = Refusal(413, InvalidInput(TOO_LARGE))
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_BODY_BYTES:
                raise too_large
    except ClientDisconnect:
        raise Refusal(400, InvalidInput("the body was cut short; send it again")) from None
    return bytes(content)


def _from_query(request: Request, model: type[Input]) -> dict[str, Any]:
    """A parameter is text, a repeated one a list, and one of any other type is written as JSON."""
    try:
        given = parse_qs(request.scope["query_string"].decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("the URL is not UTF-8; encode it as that") from None
    types, values = _types(model), {}
    for written, texts in given.items():
        name = _ALIASES.get(written, written)
        kinds = types.get(name, {"string"})
        if name in values or (len(texts) > 1 and "array" not in kinds):
            raise InvalidInput(f"{name!r:.60} is given twice; give it once")
        values[name] = texts if "array" in kinds else texts[0] if "string" in kinds else _parsed(texts[0])
    return values


def _parsed(text: str) -> Any:
    # What is not JSON goes on as text, for the argument's own check to refuse.
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


@cache
def _types(model: type[Input]) -> dict[str, set[str]]:
    fields = model.model_json_schema()["properties"]
    return {
        name: {kind.get("type") for kind in field.get("anyOf", [field])} for name, field in fields.items()
    }
