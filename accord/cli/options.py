"""Options that many verbs share."""

import json
from typing import Annotated, Any

from typer import Option

from accord.bootstrap import connect
from accord.memory.errors import InvalidInput
from accord.store import Store

Db = Annotated[
    str | None,
    Option(
        help="A file, a postgresql:// URL, or a server's URL with its token in ACCORD_TOKEN. "
        "Default: ACCORD_DB, then a file in your data folder."
    ),
]
Namespace = Annotated[str, Option(envvar="ACCORD_NAMESPACE", help="Nothing crosses a namespace.")]
Agent = Annotated[str, Option(envvar="ACCORD_AGENT", help="Who is writing.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def time_option(help: str) -> Any:
    return Option(metavar="TIME", help=f"{help} ISO 8601; UTC without an offset.")


def existing(db: str | None, namespace: str) -> Store:
    """A mistyped path is an error here, and not a new empty store."""
    return connect(db, namespace=namespace, create=False)


def parse_json(option: str, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{option} is not JSON ({error}); write it like '{{\"size\": 3}}'") from None
