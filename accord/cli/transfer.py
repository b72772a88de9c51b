"""The verbs that move content in and out: export, import and forget."""

import sys
from typing import Annotated

from typer import Argument, Option, Typer

from accord.bootstrap import connect
from accord.cli.options import Agent, AsJson, Db, Namespace, existing
from accord.cli.output import print_json, say

verbs = Typer()


@verbs.command()
def export(
    file: Annotated[str, Argument(help="A new file, or - for standard output.")] = "-",
    db: Db = None,
    namespace: Namespace = "default",
) -> None:
    """Write a namespace's log as JSON Lines."""
    with existing(db, namespace) as store:
        count = store.export(sys.stdout.buffer if file == "-" else file)
    if file != "-":
        say(f"Wrote {count:,} events to {file}.")


@verbs.command("import")
def import_(
    file: Annotated[str, Argument(help="JSON Lines, JSON or CSV, or - for standard input.")],
    agent: Annotated[str | None, Option(envvar="ACCORD_AGENT", help="For rows that name none.")] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read a date such as 01/02/2026.")
    ] = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Read observations, an exported log, mem0's get_all or an MCP memory.jsonl."""
    with connect(db, namespace=namespace) as store:
        result = store.import_file(
            sys.stdin.buffer if file == "-" else file, agent=agent, day_first=day_first
        )
    if as_json:
        print_json(result)
    else:
        then = " The next pass makes them searchable by meaning: accord consolidate" if result.added else ""
        say(f"Added {result.added:,}; {result.skipped:,} were known already.{then}")


@verbs.command()
def forget(
    agent: Agent,
    id: Annotated[
        str | None, Argument(help="An observation, or a memory with all of its observations.")
    ] = None,
    observed_by: Annotated[str | None, Option(metavar="AGENT", help="All that this agent observed.")] = None,
    record: Annotated[str | None, Option(metavar="NAME", help="A record with its history.")] = None,
    everything: Annotated[bool, Option("--everything", help="The whole namespace.")] = False,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Erase content for good. To take something back and keep its history, use retract."""
    with existing(db, namespace) as store:
        count = store.forget(id, agent=agent, observed_by=observed_by, record=record, everything=everything)
    if as_json:
        print_json({"erased": count})
    else:
        say(
            f"Erased the content of {count:,} event(s)."
            if count
            else "Nothing by that name was left to erase."
        )
