"""MCP over streamable HTTP, behind the same tokens. It keeps no sessions, so any node may answer."""

from contextlib import AbstractAsyncContextManager
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from accord.access import Caller
from accord.http.auth import Authenticator
from accord.mcp.server import create_server


class McpEndpoint:
    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        server = create_server(_caller, authenticator.pools)
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def serve(self, request: Request) -> Response:
        return _SdkResponse(self._manager, await self._authenticator.admit(request, "reader"))


class _SdkResponse(Response):
    """Leaves the answer to the MCP SDK."""

    def __init__(self, manager: StreamableHTTPSessionManager, request: Request) -> None:
        super().__init__()
        self._manager, self._request = manager, request

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._manager.handle_request(self._request.scope, self._request.receive, send)


def _caller(context: ServerRequestContext[Any, Any]) -> Caller:
    assert context.request is not None
    caller: Caller = context.request.state.caller
    return caller
