"""`accord record …`: reading and writing records, their rules and their leases."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Option, Typer

from accord.bootstrap import connect
from accord.cli.options import Agent, AsJson, Db, Namespace, parse_json, standard_input, time_option
from accord.cli.output import print_json, print_table, say, when
from accord.cli.record_output import print_history, print_record
from accord.memory.records.api import Records
from accord.memory.records.requests import MAX_RECORD_BYTES
from accord.memory.records.values import Conflict, MergeRule, Record
from accord.text_merge import merge_text

verbs, record = Typer(), Typer()
verbs.add_typer(record, name="record", help="Read and edit versioned records.")

# Indentation and escapes make JSON longer than what it holds.
_MAX_INPUT_BYTES = 16 * MAX_RECORD_BYTES

Name = Annotated[str, Argument(help="The record, such as ticket/42.")]
Json = Annotated[str, Argument(help="A JSON object, or - to read it from standard input.")]
Version = Annotated[int, Option(help="The version that you read.")]
Lease = Annotated[int | None, Option(metavar="TOKEN", help="From `accord record lease`.")]
Key = Annotated[str | None, Option(help="Makes a retry safe.")]
ReadAt = Annotated[str | None, time_option("The read_at of that version.")]
ObservedAt = Annotated[str | None, time_option("When the values were seen, if not now.")]
Limit = Annotated[int | None, Option(help="The most to show.")]
Glob = Annotated[str, Argument(help="The records' names, such as 'ticket/*'.")]
Drop = Annotated[bool, Option("--drop", help="End this rule.")]
Ttl = Annotated[str, Option(metavar="DURATION", help="From now, such as 90s or 5m.")]
Token = Annotated[int, Argument(help="From `accord record lease`.")]


@contextmanager
def _records(
    db: str | None, namespace: str, as_json: bool = False, create: bool = False
) -> Iterator[Records]:
    with connect(db, namespace=namespace, create=create) as store:
        try:
            yield store.records.via("cli")
        except Conflict as conflict:
            if as_json:
                print_json({"conflict": conflict.to_dict()})
            raise


@record.command()
def get(
    name: Name,
    version: Annotated[int | None, Option(help="An old version.")] = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show a record and its version."""
    with _records(db, namespace) as records:
        _show(records.get(name, version=version), as_json)


@record.command()
def history(
    name: Name,
    after: Annotated[int, Option(help="Start after this version.")] = 0,
    limit: Limit = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show who changed what, oldest first."""
    with _records(db, namespace) as records:
        (print_json if as_json else print_history)(records.history(name, after=after, limit=limit))


@record.command("list")
def listing(
    prefix: Annotated[str, Argument(help="The start of their names.")] = "",
    after: Annotated[str | None, Option(help="Start after this name.")] = None,
    limit: Limit = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """List records by name."""
    with _records(db, namespace) as records:
        found = records.list(prefix, after=after, limit=limit)
    if as_json:
        print_json(found)
    else:
        rows = ((each.name, each.version, each.agent, when(each.recorded_at)) for each in found)
        print_table(("Name", "Version", "Agent", "Recorded (UTC)"), rows, wide="Name")


@record.command()
def create(
    name: Name,
    fields: Json,
    agent: Agent,
    lease: Lease = None,
    key: Key = None,
    observed_at: ObservedAt = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Make a record that does not exist yet."""
    values = _parse(fields)
    with _records(db, namespace, as_json, create=True) as records:
        _show(
            records.create(name, values, agent=agent, lease=lease, key=key, observed_at=observed_at), as_json
        )


@record.command()
def patch(
    name: Name,
    version: Version,
    agent: Agent,
    changes: Json = "{}",
    remove: Annotated[list[str] | None, Option(metavar="FIELD", help="Repeat for several.")] = None,
    with_llm: Annotated[bool, Option("--merge-text", help="Have the configured LLM merge text.")] = False,
    lease: Lease = None,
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
    with _records(db, namespace, as_json) as records:
        _show(records.patch(name, _parse(changes), remove=remove or (), merge=merge, **options), as_json)


@record.command()
def replace(
    name: Name,
    fields: Json,
    version: Version,
    agent: Agent,
    lease: Lease = None,
    key: Key = None,
    read_at: ReadAt = None,
    observed_at: ObservedAt = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Replace every field, if that version is still the current one."""
    options = _options(agent, version, lease, key, read_at, observed_at)
    with _records(db, namespace, as_json) as records:
        _show(records.replace(name, _parse(fields), **options), as_json)


@record.command()
def delete(
    name: Name,
    version: Version,
    agent: Agent,
    lease: Lease = None,
    key: Key = None,
    read_at: ReadAt = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Delete a record, if that version is still the current one. Its history stays."""
    with _records(db, namespace, as_json) as records:
        _show(records.delete(name, **_options(agent, version, lease, key, read_at, None)), as_json)


@record.command()
def couple(
    glob: Glob,
    fields: Annotated[list[str], Argument(help="Two or more.")],
    agent: Agent,
    drop: Drop = False,
    db: Db = None,
    namespace: Namespace = "default",
) -> None:
    """Make a change to one of these fields conflict with a write to any other."""
    with _records(db, namespace, create=not drop) as records:
        records.couple(glob, fields, agent=agent, drop=drop)


@record.command()
def merge_rule(
    glob: Glob,
    field: str,
    rule: MergeRule,
    agent: Agent,
    drop: Drop = False,
    db: Db = None,
    namespace: Namespace = "default",
) -> None:
    """Let concurrent patches of a field merge: append, add or latest."""
    with _records(db, namespace, create=not drop) as records:
        records.merge_rule(glob, field, rule, agent=agent, drop=drop)


@record.command()
def rules(db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """List the coupled groups and merge rules."""
    with _records(db, namespace) as records:
        found = records.rules()
    if as_json:
        print_json(found)
    else:
        rows = ((rule.glob, rule.kind, ", ".join(rule.fields)) for rule in found)
        print_table(("Records", "Rule", "Fields"), rows, wide="Fields")


@record.command()
def lease(
    name: Name,
    agent: Agent,
    ttl: Ttl = "60s",
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Keep other writers out, and print the token to write with."""
    with _records(db, namespace) as records:
        grant = records.lease(name, ttl=ttl, agent=agent).grant
    print_json(grant) if as_json else say(grant.token)


@record.command()
def renew(
    name: Name,
    token: Token,
    agent: Agent,
    ttl: Ttl = "60s",
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Extend a lease that has not run out."""
    with _records(db, namespace) as records:
        grant = records.renew(name, token, ttl=ttl, agent=agent)
    print_json(grant) if as_json else say(f"Held until {grant.expires_at.isoformat(timespec='seconds')}.")


@record.command()
def release(name: Name, token: Token, agent: Agent, db: Db = None, namespace: Namespace = "default") -> None:
    """End a lease."""
    with _records(db, namespace) as records:
        released = records.release(name, token, agent=agent)
    say("Released." if released else f"{agent} holds no lease on {name} with that token; nothing changed.")


def _options(*values: object) -> Any:
    return dict(zip(("agent", "version", "lease", "key", "read_at", "observed_at"), values, strict=True))


def _parse(argument: str) -> Any:
    if argument != "-":
        return parse_json("the argument", argument)
    too_large = f"the fields are larger than {MAX_RECORD_BYTES:,} bytes; send less"
    return parse_json("standard input", standard_input(_MAX_INPUT_BYTES, too_large))


def _show(found: Record, as_json: bool) -> None:
    (print_json if as_json else print_record)(found)
