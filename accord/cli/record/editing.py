"""The verbs that read and write records."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Option, Typer

from accord.bootstrap import connect
from accord.cli.options import Agent, AsJson, Db, Namespace, parse_json, time_option
from accord.cli.output import print_json, print_table, when
from accord.cli.record.output import print_history, print_record
from accord.memory.errors import InvalidInput
from accord.memory.records.api import Records
from accord.memory.records.requests import MAX_RECORD_BYTES
from accord.memory.records.values import Conflict, Record
from accord.text_merge import merge_text

verbs = Typer()

# Indentation and escapes make JSON longer than what it holds.
_MAX_INPUT_BYTES = 16 * MAX_RECORD_BYTES

Name = Annotated[str, Argument(help="The record, such as ticket/42.")]
Json = Annotated[str, Argument(help="A JSON object, or - to read it from standard input.")]
Version = Annotated[int, Option(help="The version that you read.")]
Token = Annotated[int | None, Option(metavar="TOKEN", help="From `accord record lease`.")]
Key = Annotated[str | None, Option(help="Makes a retry safe.")]
ReadAt = Annotated[str | None, time_option("The read_at of that version.")]
ObservedAt = Annotated[str | None, time_option("When the values were seen, if not now.")]
Limit = Annotated[int | None, Option(help="The most to show.")]


@contextmanager
def records_in(
    db: str | None, namespace: str, as_json: bool = False, create: bool = False
) -> Iterator[Records]:
    with connect(db, namespace=namespace, create=create) as store:
        try:
            yield store.records.via("cli")
        except Conflict as conflict:
            if as_json:
                print_json({"conflict": conflict.to_dict()})
            raise


@verbs.command()
def get(
    name: Name,
    version: Annotated[int | None, Option(help="An old version.")] = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show a record and its version."""
    with records_in(db, namespace) as records:
        _show(records.get(name, version=version), as_json)


@verbs.command()
def history(
    name: Name,
    after: Annotated[int, Option(help="Start after this version.")] = 0,
    limit: Limit = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show who changed what, oldest first."""
    with records_in(db, namespace) as records:
        (print_json if as_json else print_history)(records.history(name, after=after, limit=limit))


@verbs.command("list")
def listing(
    prefix: Annotated[str, Argument(help="The start of their names.")] = "",
    after: Annotated[str | None, Option(help="Start after this name.")] = None,
    limit: Limit = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """List records by name."""
    with records_in(db, namespace) as records:
        found = records.list(prefix, after=after, limit=limit)
    if as_json:
        print_json(found)
    else:
        rows = ((each.name, each.version, each.agent, when(each.recorded_at)) for each in found)
        print_table(("Name", "Version", "Agent", "Recorded (UTC)"), rows, wide="Name")


@verbs.command()
def create(
    name: Name,
    fields: Json,
    agent: Agent,
    lease: Token = None,
    key: Key = None,
    observed_at: ObservedAt = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Make a record that does not exist yet."""
    values = _parse(fields)
    with records_in(db, namespace, as_json, create=True) as records:
        _show(
            records.create(name, values, agent=agent, lease=lease, key=key, observed_at=observed_at), as_json
        )


@verbs.command()
def patch(
    name: Name,
    version: Version,
    agent: Agent,
    changes: Json = "{}",
    remove: Annotated[list[str] | None, Option(metavar="FIELD", help="Repeat for several.")] = None,
    with_llm: Annotated[bool, Option("--merge-text", help="Have the configured LLM merge text.")] = False,
    lease: Token = None,
    key: Key = None,
    read_at: ReadAt = None,
    observed_at: ObservedAt = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Set or remove fields, merging with what others changed since that version."""
    options = _options(agent, version, lease, key, read_at, observed_at)
    merge = merge_text if with_llm else None
    with records_in(db, namespace, as_json) as records:
        _show(records.patch(name, _parse(changes), remove=remove or (), merge=merge, **options), as_json)


@verbs.command()
def replace(
    name: Name,
    fields: Json,
    version: Version,
    agent: Agent,
    lease: Token = None,
    key: Key = None,
    read_at: ReadAt = None,
    observed_at: ObservedAt = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Replace every field, if that version is still the current one."""
    options = _options(agent, version, lease, key, read_at, observed_at)
    with records_in(db, namespace, as_json) as records:
        _show(records.replace(name, _parse(fields), **options), as_json)


@verbs.command()
def delete(
    name: Name,
    version: Version,
    agent: Agent,
    lease: Token = None,
    key: Key = None,
    read_at: ReadAt = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Delete a record, if that version is still the current one. Its history stays."""
    with records_in(db, namespace, as_json) as records:
        _show(records.delete(name, **_options(agent, version, lease, key, read_at, None)), as_json)


def _options(*values: object) -> Any:
    return dict(zip(("agent", "version", "lease", "key", "read_at", "observed_at"), values, strict=True))


def _parse(argument: str) -> Any:
    if argument != "-":
        return parse_json("the argument", argument)
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        raise InvalidInput(f"the fields are larger than {MAX_RECORD_BYTES:,} bytes; send less")
    try:
        return parse_json("standard input", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidInput("standard input is not UTF-8; convert it") from None


def _show(found: Record, as_json: bool) -> None:
    (print_json if as_json else print_record)(found)
