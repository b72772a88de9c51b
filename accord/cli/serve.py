"""`accord serve` and `accord mcp`."""

import logging
import signal
import sys
from contextlib import ExitStack, suppress
from datetime import timedelta
from typing import Annotated

from typer import Option, Typer

from accord.access import Caller
from accord.bootstrap import connect, is_server, locate
from accord.cli.options import Agent, Db, Namespace, OwnDb, own_database
from accord.cli.output import plain, say
from accord.imports import importing
from accord.memory.inputs import Duration, Input, Name, checked
from accord.memory.progress import listening
from accord.memory.tokens import NewToken, Tokens

verbs = Typer()

Every = Annotated[str, Option(metavar="DURATION", help="How often to consolidate what is new, or never.")]


class _Options(Input):
    every: Duration | None = None
    agent: Name = "operator"


@verbs.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8420,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that clients reach it by. Repeatable.")
    ] = None,
    every: Every = "2s",
    db: OwnDb = None,
    namespace: Annotated[
        str | None, Option(help="The one that the first sign-in link is for. Default: all. All are served.")
    ] = None,
) -> None:
    """Serve HTTP, MCP and the web page, and keep every namespace consolidated."""
    with importing():
        from accord.http.server import Server

    interval = _prepare(every)
    first = checked(
        NewToken, {"agent": "operator", "role": "operator", "namespace": namespace, "expires_in": "1d"}
    )
    with own_database(db, create=True) as database, listening(lambda *_: None), suppress(KeyboardInterrupt):
        server, tokens = Server(database, host, port, allow_host or ()), Tokens(database)
        say(f"Serving {database.name} at {server.url}. Press Ctrl-C to stop.")
        if not any(token.role == "operator" for token in tokens.issued()):
            # In the fragment, which a browser sends to nobody.
            say(f"Sign in as the operator, within a day: {server.url}/#token={tokens.create(first)}")
        server.run_until_stopped(interval)


@verbs.command()
def mcp(agent: Agent, every: Every = "2s", db: Db = None, namespace: Namespace = "default") -> None:
    """Serve the memory's tools to one MCP client on standard input and output, and keep it consolidated."""
    with importing():
        import anyio

        from accord.mcp.server import serve_stdio
        from accord.namespaces import Namespaces

    checked(_Options, {"agent": agent})
    interval = _prepare(every)
    with ExitStack() as stack, listening(lambda *_: None), suppress(KeyboardInterrupt):
        if is_server(locate(db)):
            store = stack.enter_context(connect(db, namespace=namespace))
        else:
            namespaces = Namespaces(stack.enter_context(own_database(db, create=True)))
            store = namespaces[namespace]
            stack.callback(namespaces.stop)
            namespaces.consolidate_every(interval, only=namespace)
        anyio.run(serve_stdio, Caller(store, agent, "agent"))


def _prepare(every: str) -> timedelta | None:
    """Set the process up for serving, and return the schedule's interval."""
    interval = checked(_Options, {"every": None if every == "never" else every}).every
    # A service manager's stop is a Ctrl-C too, so that the leases are handed back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A request gives up the interpreter at every query. By default a running pass then keeps it for 5 ms.
    sys.setswitchinterval(0.0002)
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainFormatter("%(asctime)s %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("accord").setLevel(logging.INFO)
    return interval


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return plain(super().format(record))
