"""Reads a file as rows, in bounded memory, and says where each stood."""

import csv
import io
import json
import os
from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, zip_longest
from typing import IO, Any

import ijson

from accord.memory.errors import InvalidInput

MAX_LINE = 16 * 1024 * 1024
_HEADER_WITHIN = 20
_DELIMITERS = ",;\t|"

Rows = Generator[tuple[str, Any], None, None]
"""Each row comes with its place in the file, such as "line 7"."""


class Cells(dict[str, str]):
    """A row of a table, in which every value is text."""


def read_rows(file: IO[bytes], text_columns: Collection[str]) -> Rows:
    """Read JSON Lines, JSON or CSV, told apart by content. A table's header has one of `text_columns`."""
    with _as_text(file) as text:
        first, second, *_ = [*islice((line for _, line in _lines(text) if line.strip()), 2), "", ""]
        text.seek(0)
        if first.lstrip().startswith("{") and (second.lstrip().startswith("{") or _is_one_row(first)):
            yield from _json_lines(text)
        elif first.lstrip().startswith(("{", "[")):
            yield from _json_items(text, "item" if first.lstrip().startswith("[") else None)
        elif first:
            yield from _table(text, text_columns)


def heading(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


@contextmanager
def _as_text(file: IO[bytes]) -> Iterator[IO[str]]:
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    try:
        yield text
    except UnicodeDecodeError:
        raise InvalidInput("the file is not UTF-8 text; save it as UTF-8") from None
    finally:
        if not file.closed:
            text.detach()


def _lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    yield from enumerate(iter(partial(text.readline, MAX_LINE), ""), 1)


def _is_one_row(line: str) -> bool:
    """Whether the line is one row, and not a document that wraps many."""
    try:
        return not json.loads(line).keys() & {"results", "relations"}
    except (ValueError, RecursionError):
        return False


def _json_lines(text: IO[str]) -> Rows:
    for number, line in _lines(text):
        if len(line) == MAX_LINE:
            raise InvalidInput(f"line {number} is longer than {MAX_LINE:,} characters; put one row on a line")
        try:
            if line.strip():
                yield f"line {number}", json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(
                f"line {number} is not JSON ({getattr(error, 'msg', error)}); mend it"
            ) from None


def _json_items(text: IO[str], prefix: str | None) -> Rows:
    """The items of an array, or of the lists in an object as mem0 and the MCP memory server make them."""
    count = 0
    for items in [prefix] if prefix else ["results.item", "entities.item", "relations.item"]:
        text.seek(0)
        chunks = (chunk.encode() for chunk in iter(partial(text.read, 65536), ""))
        try:
            for item in ijson.items(ijson.from_iter(chunks), items, use_float=True):
                count += 1
                yield f"item {count}", item
        except ijson.JSONError as error:
            cause = os.fsdecode(error.args[0]).splitlines()[0]
            raise InvalidInput(f"item {count + 1} is not JSON ({cause}); mend it") from None
    if not prefix and not count:
        text.seek(0)
        if "results" not in text.read(100):
            raise InvalidInput('the JSON is an object with no "results"; give an array of observations')


def _table(text: IO[str], text_columns: Collection[str]) -> Rows:
    skipped, delimiter = _find_header(text, text_columns)
    text.seek(0)
    reader = csv.reader(
        (line for _, line in islice(_lines(text), skipped, None)), delimiter=delimiter, strict=True
    )
    number = skipped + 1
    try:
        header = [cell.strip() for cell in next(reader)]
        named = [heading(cell) for cell in header if cell]
        if twice := {name for name in named if named.count(name) > 1}:
            raise InvalidInput(f"line {number}: the column {min(twice)!r} comes twice; rename one")
        number = skipped + reader.line_num + 1
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cell and not name for name, cell in zip_longest(header, cells)):
                raise InvalidInput(
                    f"line {number} has a value under no heading; quote text that holds {delimiter!r}"
                )
            if any(cells) and cells != header:
                yield (
                    f"line {number}",
                    Cells((name, cell) for name, cell in zip(header, cells, strict=False) if cell),
                )
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"line {number} is not CSV ({error}); check its quotes") from None


def _find_header(text: IO[str], text_columns: Collection[str]) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter. A title has one cell, so wider rows win."""
    found = []
    for number, line in islice(_lines(text), _HEADER_WITHIN):
        for delimiter in _DELIMITERS:
            cells = [heading(cell.strip().strip('"')) for cell in line.split(delimiter)]
            if not set(cells).isdisjoint(text_columns):
                found.append((sum(map(bool, cells)) == 1, number - 1, delimiter not in line, delimiter))
    if not found:
        raise InvalidInput(
            "the file is neither JSON nor a table with a column headed 'text'; add that heading"
        )
    _, skipped, _, delimiter = min(found)
    return skipped, delimiter
