"""Sends operations to a server, and turns its answers back into values and errors."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Set
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from accord.memory.errors import DatabaseError, InvalidInput
from accord.memory.inputs import Input
from accord.wire.operations import MAX_BODY_BYTES, PREFIX, QUERY_VERBS, TOO_LARGE, Operation
from accord.wire.problems import MEDIA_TYPE, error_of

_TIMEOUT = httpx.Timeout(600, connect=10)
_NO_LIMIT = httpx.Timeout(None, connect=10)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

_adapter = cache(TypeAdapter)


class Channel:
    def __init__(self, location: str, namespace: str, token: str | None) -> None:
        self._url = _checked_url(location)
        if token is not None and not (isinstance(token, str) and re.fullmatch(r"\s*[!-~]+\s*", token)):
            raise InvalidInput("token is not a token; pass what `accord token create` printed")
        self._name = str(self._url).rstrip("/")
        self._base = self._name + PREFIX.format(namespace=_segment(namespace))
        self._headers = {"authorization": f"Bearer {token.strip()}"} if token else {}
        self._clients: dict[int, httpx.Client] = {}
        self._closed = False

    def call(
        self,
        operation: Operation,
        request: Input,
        headers: Mapping[str, str] | None = None,
        omit: Set[str] = frozenset(),
    ) -> Any:
        values = {name: value for name, value in _as_json(request).items() if name not in omit}
        path = re.sub(r"{(\w+)}", lambda match: _segment(values.pop(match[1])), operation.path)
        if operation.paged:
            return self._pages(operation, path, values)
        return self._read(self._send(operation, path, values, headers), operation.answer)

    def call_many(self, operation: Operation, rows: list[Any]) -> Any:
        response = self._send(operation, operation.path, list(map(_as_json, rows)))
        return self._read(response, list.__class_getitem__(operation.answer))

    def close(self) -> None:
        self._closed = True
        if client := self._clients.pop(os.getpid(), None):
            client.close()

    def _pages(self, operation: Operation, path: str, values: dict[str, Any]) -> Iterator[Any]:
        while True:
            response = self._send(operation, path, values)
            yield from self._read(response, operation.answer)
            if "next" not in response.links:
                return
            values["after"] = httpx.URL(response.links["next"]["url"]).params["after"]

    def _send(
        self, operation: Operation, path: str, values: Any, headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        in_query = operation.verb in QUERY_VERBS
        body = None if in_query else json.dumps(values, separators=(",", ":")).encode()
        if body and len(body) > MAX_BODY_BYTES:
            raise InvalidInput(TOO_LARGE)
        try:
            response = self._client().request(
                operation.verb,
                self._base + path,
                params=values if in_query else None,
                content=body,
                headers=headers,
                timeout=_NO_LIMIT if operation.pool == "long" else _TIMEOUT,
            )
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise DatabaseError(
                f"cannot use {self._name}: {cause}; check that `accord serve` is running"
            ) from None
        if not response.is_success:
            raise self._error(response)
        return response

    def _error(self, response: httpx.Response) -> Exception:
        if response.headers.get("content-type") == MEDIA_TYPE and "error" in (problem := response.json()):
            return error_of(problem)
        return self._foreign_answer(response)

    def _read(self, response: httpx.Response, kind: Any) -> Any:
        try:
            return _adapter(kind).validate_json(response.content)
        except ValidationError:
            raise self._foreign_answer(response) from None

    def _foreign_answer(self, response: httpx.Response) -> DatabaseError:
        return DatabaseError(
            f"cannot use {self._name}: its answer ({response.status_code} {response.reason_phrase}) "
            "is not Accord's; check the URL and any proxy in between"
        )

    def _client(self) -> httpx.Client:
        """One for each process, since a forked child must not share its parent's sockets."""
        if self._closed:
            raise DatabaseError(f"the store at {self._name} is closed; connect again")
        if (pid := os.getpid()) not in self._clients:
            client = httpx.Client(
                headers={**self._headers, "content-type": "application/json"},
                # A proxy from the environment would take the token and the notes off the machine.
                trust_env=self._url.host not in _LOOPBACK,
            )
            self._clients.setdefault(pid, client)
        return self._clients[pid]


def _as_json(request: Input) -> dict[str, Any]:
    """The arguments that differ from their defaults, as JSON's types."""
    values: dict[str, Any] = to_jsonable_python(
        request.model_dump(exclude_defaults=True), timedelta_mode="float"
    )
    return values


def _checked_url(location: str) -> httpx.URL:
    try:
        url = httpx.URL(location)
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.userinfo or url.query or url.fragment:
        raise InvalidInput("db is not a server's URL; write http://host:port and pass the token as token")
    return url


def _segment(name: str) -> str:
    # A segment of dots would be taken for a step in the path.
    return quote(name, safe="").replace(".", "%2E") if not name.strip(".") else quote(name, safe="")
