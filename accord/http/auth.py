"""Decides whether a request gets in: by its host and origin, then by its token."""

import logging
from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import unquote_to_bytes, urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accord.access import Caller
from accord.http.errors import HttpError
from accord.memory.errors import DatabaseError, InvalidInput, NotAllowed
from accord.memory.tokens import Role, Token, Tokens
from accord.namespaces import Namespaces
from accord.threads import ThreadPools
from accord.wire.operations import MAX_BODY_BYTES, TOO_LARGE

logger = logging.getLogger("accord")

_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class OriginGuard:
    """Checks Host and Origin, so that no other site's page can reach the server through a browser."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {"localhost", *(_name_of(host) or host for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        # Routes match the path as it was sent, so that an escaped slash stays inside its name.
        scope["path"] = scope["raw_path"].decode("latin-1")
        fault = self._fault(Headers(scope=scope))
        app = HttpError(403, NotAllowed(fault)).response() if fault else self._app
        await app(scope, receive, send_with_headers)

    def _fault(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        # Only a name can be rebound to this machine, so any address will do.
        if (name := _name_of(host)) not in self._hosts and not _is_address(name):
            return f"this server does not answer to {name!r:.80}; start it with --allow-host and that name"
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return "pages from other origins may not call this server; call it from your own server"
        return None


class Authenticator:
    def __init__(self, namespaces: Namespaces) -> None:
        self.pools = ThreadPools()
        self._namespaces = namespaces
        self._tokens = Tokens(namespaces.database)

    async def find(self, secret: str) -> Token | None:
        try:
            return await self.pools.run("auth", self._tokens.find, secret)
        except DatabaseError as error:
            # The caller is not known yet, and the message names the database.
            logger.warning("%s", error)
            raise DatabaseError("the server cannot reach its database; see its log, and try again") from None

    async def identify(self, request: Request) -> Token:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise _unauthorized("a bearer token is required")
        token = await self.find(secret.strip())
        if token is None or token.state != "active":
            raise _unauthorized(f"the token is {token.state if token else 'not known here'}")
        return token

    async def admit(self, request: Request, role: Role) -> Request:
        """The request, with `token` and `caller` in its state. The body is read once the token has passed."""
        token = request.state.token = await self.identify(request)
        namespace = decoded(request.path_params.get("namespace", "")) or token.namespace or "default"
        token.require(namespace)
        caller = request.state.caller = Caller(self._namespaces[namespace], token.agent, token.role)
        caller.require(role)
        unread: list[Message] = [{"type": "http.request", "body": await _limited_body(request)}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        return Request(request.scope, receive)


def decoded(text: str | bytes) -> str:
    try:
        return unquote_to_bytes(text).decode()
    except UnicodeDecodeError:
        raise InvalidInput("the URL is not UTF-8; encode it as that") from None


def _unauthorized(cause: str) -> HttpError:
    error = NotAllowed(f"{cause}; make one with `accord token create`, and pass it as token or ACCORD_TOKEN")
    return HttpError(401, error, {"www-authenticate": "Bearer"})


async def _limited_body(request: Request) -> bytes:
    too_large = HttpError(413, InvalidInput(TOO_LARGE))
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_BODY_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HttpError(400, InvalidInput("the body was cut short; send it again")) from None
    return bytes(content)


def _name_of(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
