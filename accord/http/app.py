"""The ASGI application."""

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.staticfiles import StaticFiles

from accord.http import openapi
from accord.http.calls import Call, Door, answer
from accord.http.guard import Guard
from accord.http.mcp import McpEndpoint
from accord.http.metrics import Metrics, Timing
from accord.http.refusals import Refusal, refuse
from accord.http.routes import add_operations
from accord.http.stream import Resumption, Stream
from accord.memory.errors import AccordError
from accord.memory.inputs import Input
from accord.memory.tokens import Role
from accord.namespaces import Namespaces
from accord.wire.arguments import Nothing
from accord.wire.operations import PREFIX

_WEB = Path(__file__).parent.parent / "web"


@dataclass(frozen=True)
class Identity:
    agent: str
    role: Role
    namespaces: list[str]


def create_app(namespaces: Namespaces, hosts: Collection[str], stopping: threading.Event) -> FastAPI:
    """`hosts` are the names that it answers to besides localhost. `stopping` ends the event streams."""
    door, metrics = Door(namespaces), Metrics(namespaces)
    mcp = McpEndpoint(door)
    app = FastAPI(
        title="Accord",
        summary="One memory that many AI agents share.",
        version=version("accord"),
        # These two pages would load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lambda _: mcp.running(),
        exception_handlers=dict.fromkeys((Refusal, AccordError, HTTPException, Exception), refuse),
    )
    app.add_middleware(Guard, hosts=hosts)
    app.add_middleware(Timing, requests=metrics.requests)
    add_operations(app, door)

    def whoami(call: Call) -> Response:
        token = call.token
        covered = [token.namespace] if token.namespace else namespaces.names() or ["default"]
        return answer(Identity(token.agent, token.role, covered))

    _add_read(app, "/v1/whoami", "whoami", door.endpoint("reader", "quick", whoami), response_model=Identity)
    _add_read(
        app, "/metrics", "metrics", door.endpoint("reader", "search", metrics.scrape), response_class=Response
    )
    follow = Stream(door, stopping).follow
    _add_read(app, PREFIX + "/events/stream", "follow", follow, Resumption, response_class=StreamingResponse)
    for path in ("/mcp", PREFIX + "/mcp"):
        app.add_api_route(path, mcp.serve, methods=["POST"], name="mcp", include_in_schema=False)
    _add_probes(app, door)
    app.add_route("/", lambda _: FileResponse(_WEB / "index.html"), include_in_schema=False)
    app.mount("/web", StaticFiles(directory=_WEB), "web")
    generate = app.openapi
    app.openapi = cache(lambda: openapi.complete(generate()))  # type: ignore[method-assign]
    return app


def _add_read(
    app: FastAPI,
    path: str,
    name: str,
    endpoint: Callable[..., Any],
    model: type[Input] = Nothing,
    **rest: Any,
) -> None:
    described = openapi.describe("GET", path, model) | {"x-role": "reader"}
    app.add_api_route(
        path,
        endpoint,
        name=name,
        operation_id=name,
        responses=openapi.PROBLEMS,
        openapi_extra=described,
        **rest,
    )


def _add_probes(app: FastAPI, door: Door) -> None:
    """They need no token, so they say no more than yes or no."""

    async def health(request: Request) -> Response:
        """The process is up."""
        return answer({"status": "ok"})

    async def ready(request: Request) -> Response:
        """The database answers."""
        await door.find("")
        return answer({"status": "ok"})

    for probe in (health, ready):
        app.add_api_route(f"/{probe.__name__}", probe, responses={503: openapi.PROBLEMS[503]})
        app.add_api_route(f"/{probe.__name__}z", probe, include_in_schema=False)
