"""What every request meets first."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accord.http.refusals import Refusal
from accord.memory.errors import NotAllowed

_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Guard:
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
        app = Refusal(403, NotAllowed(fault)).response() if fault else self._app
        await app(scope, receive, send_with_headers)

    def _fault(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        # Only a name can be rebound to this machine, so any address will do.
        if (name := _name_of(host)) not in self._hosts and not _is_address(name):
            return f"this server does not answer to {name!r:.80}; start it with --allow-host and that name"
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return "pages from other origins may not call this server; call it from your own server"
        return None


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
