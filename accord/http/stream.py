"""The log as server-sent events. Each one's id is its position, so a client resumes where it stopped."""

import threading
from collections.abc import AsyncIterator
from itertools import islice

import anyio
from pydantic_core import to_json
from starlette.responses import Response, StreamingResponse

from accord.http.auth import Authenticator
from accord.http.endpoints import Call
from accord.http.errors import HttpError
from accord.memory.errors import DatabaseError
from accord.memory.events import Event
from accord.memory.inputs import Input
from accord.memory.log import PAGE
from accord.memory.records.requests import Count

_POLL_SECONDS = 0.25
_POLLS_TO_A_HEARTBEAT = 60


class Resumption(Input):
    after: Count = 0


class EventStream:
    def __init__(self, authenticator: Authenticator, stopping: threading.Event) -> None:
        self._authenticator = authenticator
        self._stopping = stopping

    def follow(self, call: Call) -> Response:
        last = call.request.headers.get("last-event-id")
        after = call.checked(Resumption, call.values | ({"after": last} if last else {})).after
        headers = {"x-accel-buffering": "no"}
        return StreamingResponse(self._messages(call, after), 200, headers, "text/event-stream")

    async def _messages(self, call: Call, after: int) -> AsyncIterator[bytes]:
        idle = 0
        while not self._stopping.is_set():
            try:
                events = await self._authenticator.pools.run("quick", _page, call, after)
                # After the read, so that a revoked token gets nothing that was written since.
                await self._authenticator.identify(call.request)
            except (HttpError, DatabaseError):
                # The client's next attempt is told why.
                return
            if events:
                after = events[-1].position
                yield b"".join(b"id: %d\ndata: %s\n\n" % (event.position, to_json(event)) for event in events)
                continue
            if idle % _POLLS_TO_A_HEARTBEAT == 0:
                yield b": waiting\n\n"
            idle += 1
            await anyio.sleep(_POLL_SECONDS)


def _page(call: Call, after: int) -> list[Event]:
    return list(islice(call.caller.store.events(after), PAGE))
