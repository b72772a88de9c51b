"""Tables, JSON and errors. Agents' text is shown as text: no markup, no escape sequences."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from pydantic_core import to_jsonable_python

from accord.cli.progress import bars

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

# Control characters, and those that reorder the text around them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPED_WIDTH = 140


def plain(text: object) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def styled(text: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(plain(text), style)


def when(instant: datetime | None) -> str:
    return instant.strftime("%Y-%m-%d %H:%M:%S") if instant else ""


def console() -> "Console":
    from rich.console import Console

    bars.clear()
    return Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _PIPED_WIDTH
    )


def say(text: object) -> None:
    bars.clear()
    print(plain(text), flush=True)


def complain(message: str) -> None:
    bars.clear()
    print(f"accord: {' '.join(plain(message).split())}", file=sys.stderr)


def print_json(value: object, indent: int | None = 2) -> None:
    bars.clear()
    print(_json(value, indent), flush=True)


def print_json_array(values: Iterable[object]) -> None:
    """One element to a line, as they come, so that a long listing needs no memory."""
    print("[", end="")
    for number, value in enumerate(values):
        print(",\n " if number else "", _json(value), sep="", end="")
    print("]")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], wide: str = "") -> None:
    """`wide` names the one column that wraps."""
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(name, no_wrap=name != wide, overflow="fold") for name in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(headings))
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else styled(cell) for cell in row))
    console().print(table)


def print_fields(fields: dict[str, object]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        say(f"{name:{width}}  {value}")


def _json(value: object, indent: int | None = None) -> str:
    return json.dumps(to_jsonable_python(value), indent=indent)
