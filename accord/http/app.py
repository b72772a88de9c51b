"""The ASGI application."""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.staticfiles import StaticFiles

from accord.http.auth import Authenticator, OriginGuard
from accord.http.endpoints import Call, add_endpoint, answer, complete_openapi
from accord.http.errors import HANDLED, PROBLEMS, respond_with_problem
from accord.http.mcp import McpEndpoint
from accord.http.metrics import Metrics, RequestTimer
from accord.http.routes import add_operations
from accord.http.stream import EventStream, Resumption
from accord.memory.tokens import Role
from accord.namespaces import Namespaces
from accord.wire.operations import PREFIX

_WEB = Path(__file__).parent.parent / "web"


@dataclass(frozen=True)
class Identity:
    agent: str
    role: Role
    namespaces: list[str]


def create_app(namespaces: Namespaces, hosts: Collection[str], stopping: threading.Event) -> FastAPI:
    """`hosts` are the names that it answers to besides localhost. `stopping` ends the event streams."""
    authenticator, metrics = Authenticator(namespaces), Metrics(namespaces)
    mcp = McpEndpoint(authenticator)
    app = FastAPI(
        title="Accord",
        summary="One memory that many AI agents share.",
        version=version("accord"),
        # These two pages would load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lambda _: mcp.running(),
        exception_handlers=dict.fromkeys(HANDLED, respond_with_problem),
    )
    app.add_middleware(OriginGuard, hosts=hosts)
    app.add_middleware(RequestTimer, requests=metrics.requests)
    app.state.authenticator = authenticator
    add_operations(app)

    def whoami(call: Call) -> Response:
        token = call.request.state.token
        return answer(Identity(token.agent, token.role, namespaces.covered_by(token) or ["default"]))

    get = partial(add_endpoint, app, "GET")
    get("/v1/whoami", whoami, name="whoami", response_model=Identity)
    get("/metrics", metrics.scrape, name="metrics", pool="search", response_class=Response)
    follow = EventStream(authenticator, stopping).follow
    get(
        PREFIX + "/events/stream",
        follow,
        name="follow",
        arguments=Resumption,
        response_class=StreamingResponse,
    )
    for path in ("/mcp", PREFIX + "/mcp"):
        app.add_api_route(path, mcp.serve, methods=["POST"], name="mcp", include_in_schema=False)
    _add_probes(app, authenticator)
    app.add_route("/", lambda _: FileResponse(_WEB / "index.html"), include_in_schema=False)
    app.mount("/web", StaticFiles(directory=_WEB), "web")
    generate = app.openapi
    app.openapi = cache(lambda: complete_openapi(generate()))  # type: ignore[method-assign]
    return app


def _add_probes(app: FastAPI, authenticator: Authenticator) -> None:
    """The probes need no token, so they say no more than yes or no."""

    async def health(request: Request) -> Response:
        """The process is up."""
        return answer({"status": "ok"})

    async def ready(request: Request) -> Response:
        """The database answers."""
        await authenticator.find("")
        return answer({"status": "ok"})

    for probe in (health, ready):
        app.add_api_route(f"/{probe.__name__}", probe, responses={503: PROBLEMS[503]})
        app.add_api_route(f"/{probe.__name__}z", probe, include_in_schema=False)
