"""The log as server-sent events. Each one's id is its position, so a client resumes where it stopped."""

import threading
from collections.abc import AsyncIterator
from itertools import islice

import anyio
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from accord.http.calls import Call, Door
from accord.http.refusals import Refusal
from accord.memory.errors import DatabaseError
from accord.memory.events import Event
from accord.memory.inputs import Input, checked
from accord.memory.log import PAGE
from accord.memory.records.requests import Count

_POLL_SECONDS = 0.25
_POLLS_TO_A_HEARTBEAT = 60


class Resumption(Input):
    after: Count = 0


class Stream:
    def __init__(self, door: Door, stopping: threading.Event) -> None:
        self._door = door
        self._stopping = stopping

    async def follow(self, request: Request) -> Response:
        call = await self._door.admit(request, "reader")
        values = call.values(Resumption, {})
        if last := request.headers.get("last-event-id"):
            values["after"] = int(last) if last.isdecimal() and len(last) < 20 else last
        messages = self._messages(call, checked(Resumption, values).after)
        return StreamingResponse(
            messages, media_type="text/event-stream", headers={"x-accel-buffering": "no"}
        )

    async def _messages(self, call: Call, after: int) -> AsyncIterator[bytes]:
        idle = 0
        while not self._stopping.is_set():
            try:
                events = await self._door.pools.run("quick", _page, call, after)
                # After the read, so that a revoked token gets nothing that was written since.
                await self._door.identify(call.request)
            except (Refusal, DatabaseError):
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
    return list(islice(call.store.events(after), PAGE))
