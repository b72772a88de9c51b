"""Options that many verbs share, and how their values are read."""

import json
import sys
from contextlib import closing
from typing import Annotated, Any

from typer import Option

from accord.bootstrap import connect, is_server, locate
from accord.memory.db.database import Database
from accord.memory.errors import InvalidInput
from accord.store import Store

Db = Annotated[
    str | None,
    Option(
        help="A file, a postgresql:// URL, or a server's URL with its token in ACCORD_TOKEN. "
        "Default: ACCORD_DB, then a file in your data folder."
    ),
]
OwnDb = Annotated[
    str | None,
    Option(help="A file or a postgresql:// URL. Default: ACCORD_DB, then a file in your data folder."),
]
Namespace = Annotated[str, Option(envvar="ACCORD_NAMESPACE", help="Nothing crosses a namespace.")]
Agent = Annotated[str, Option(envvar="ACCORD_AGENT", help="Who is writing.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def time_option(help: str) -> Any:
    return Option(metavar="TIME", help=f"{help} ISO 8601; UTC without an offset.")


def existing(db: str | None, namespace: str) -> Store:
    """Open a store without creating it, so that a mistyped path is an error."""
    return connect(db, namespace=namespace, create=False)


def own_database(db: str | None, *, create: bool) -> "closing[Database]":
    """Open the database itself. Tokens are made only there, so that no token can make another."""
    if is_server(location := locate(db)):
        raise InvalidInput("this command needs the database itself; give --db a path or a postgresql:// URL")
    return closing(Database(location, create=create))


def standard_input(most_bytes: int, too_large: str) -> str:
    data = sys.stdin.buffer.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise InvalidInput(too_large)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput("standard input is not UTF-8; convert it") from None


def parse_json(option: str, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{option} is not JSON ({error}); write it like '{{\"size\": 3}}'") from None
