"""The same calls through Python, HTTP and MCP, each by its usual client."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import NamedTuple

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import accord
from scripts.benchmarks.speed.jobs import WARM_UP
from scripts.benchmarks.speed.systems import OWNER
from scripts.benchmarks.speed.workspace import COMMAND

WAYS = ("Python", "HTTP", "MCP on stdio", "MCP on HTTP")
CLIENTS = 64
_ARGUMENT = {"recall": "query", "observe": "text"}

Call = Callable[[str, str], Awaitable[object]]


class Server(NamedTuple):
    location: str
    url: str
    token: str


@contextmanager
def served(location: str, every: str) -> Iterator[Server]:
    token = subprocess.check_output(
        [COMMAND, "token", "create", "--agent", OWNER, "--db", location], text=True
    )
    command = [COMMAND, "serve", "--port", "0", "--every", every, "--db", location]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(
                location, re.search(r"http://[\d.]+:\d+", process.stdout.readline())[0], token.strip()
            )
        finally:
            process.terminate()


async def medians(server: Server, name: str, texts: list[str]) -> dict[str, float]:
    """Milliseconds for `recall` or `observe`. The ways take turns, so that all meet the same conditions."""
    taken: dict[str, list[float]] = {way: [] for way in WAYS}
    async with AsyncExitStack() as stack:
        calls = {way: await stack.enter_async_context(_client(server, way)) for way in WAYS}
        for number, text in enumerate(texts):
            way, start = WAYS[number % len(WAYS)], time.perf_counter()
            await calls[way](name, text)
            taken[way].append(time.perf_counter() - start)
    return {way: 1000 * statistics.median(durations[WARM_UP:]) for way, durations in taken.items()}


async def crowd(server: Server, way: str, work: list[tuple[str, str]]) -> tuple[int, float]:
    """How many calls failed when many clients made them at once, and the calls a second."""
    failures: list[Exception] = []

    async def do(call: Call, share: list[tuple[str, str]]) -> None:
        for name, text in share:
            try:
                await call(name, text)
            except Exception as error:  # noqa: BLE001
                failures.append(error)

    anyio.to_thread.current_default_thread_limiter().total_tokens = CLIENTS
    async with AsyncExitStack() as stack:
        calls = [await stack.enter_async_context(_client(server, way, threaded=True)) for _ in range(CLIENTS)]
        start = time.perf_counter()
        async with anyio.create_task_group() as group:
            for number, call in enumerate(calls):
                group.start_soon(do, call, work[number::CLIENTS])
        return len(failures), len(work) / (time.perf_counter() - start)


def _client(server: Server, way: str, threaded: bool = False):
    if way == "Python":
        return _by_store(accord.connect(server.location), threaded)
    if way == "HTTP":
        return _by_store(accord.connect(server.url, token=server.token), threaded)
    return _by_mcp(server, way)


@asynccontextmanager
async def _by_store(store: accord.Store, threaded: bool) -> AsyncIterator[Call]:
    def send(name: str, text: str) -> object:
        return store.recall(text) if name == "recall" else store.observe(text, agent=OWNER)

    async def call(name: str, text: str) -> object:
        return await anyio.to_thread.run_sync(send, name, text) if threaded else send(name, text)

    with store:
        yield call


@asynccontextmanager
async def _by_mcp(server: Server, way: str) -> AsyncIterator[Call]:
    async with AsyncExitStack() as stack:
        if way == "MCP on stdio":
            words = ["mcp", "--agent", OWNER, "--every", "never", "--db", server.location]
            transport = StdioServerParameters(command=str(COMMAND), args=words, env=dict(os.environ))
        else:
            http = httpx2.AsyncClient(
                headers={"authorization": f"Bearer {server.token}"}, timeout=60, trust_env=False
            )
            transport = streamable_http_client(
                f"{server.url}/mcp", http_client=await stack.enter_async_context(http)
            )
        client = await stack.enter_async_context(Client(transport))

        async def call(name: str, text: str) -> None:
            result = await client.call_tool(name, {_ARGUMENT[name]: text})
            assert not result.is_error, result

        yield call
