"""MCP over streamable HTTP, behind the same tokens. It keeps no sessions, so any node may answer."""

from contextlib import AbstractAsyncContextManager
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from accord.http.calls import Call, Door
from accord.mcp.server import create_server
from accord.mcp.tools import Caller


class McpEndpoint:
    def __init__(self, door: Door) -> None:
        self._door = door
        server = create_server(_caller, door.pools)
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def serve(self, request: Request) -> Response:
        return _Handover(self._manager, await self._door.admit(request, "reader"))


class _Handover(Response):
    """Leaves the answer to the SDK, and gives it the body that has been read already."""

    def __init__(self, manager: StreamableHTTPSessionManager, call: Call) -> None:
        super().__init__()
        self._manager, self._call = manager, call

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = [{"type": "http.request", "body": self._call.content}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        scope["accord.call"] = self._call
        await self._manager.handle_request(scope, receive_again, send)


def _caller(context: ServerRequestContext[Any, Any]) -> Caller:
    assert context.request is not None
    call: Call = context.request.scope["accord.call"]
    return Caller(call.store, call.token.agent, call.token.role)
