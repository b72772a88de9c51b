"""The verbs that settle how writers share a record: rules and leases."""

from typing import Annotated

from typer import Argument, Option, Typer

from accord.cli.options import Agent, AsJson, Db, Namespace
from accord.cli.output import print_json, print_table, say
from accord.cli.record.editing import Name, records_in
from accord.memory.records.values import MergeRule

verbs = Typer()

Glob = Annotated[str, Argument(help="The records' names, such as 'ticket/*'.")]
Drop = Annotated[bool, Option("--drop", help="End this rule.")]
Ttl = Annotated[str, Option(metavar="DURATION", help="From now, such as 90s or 5m.")]
Token = Annotated[int, Argument(help="From `accord record lease`.")]


@verbs.command()
def couple(
    glob: Glob,
    fields: Annotated[list[str], Argument(help="Two or more.")],
    agent: Agent,
    drop: Drop = False,
    db: Db = None,
    namespace: Namespace = "default",
) -> None:
    """Make a change to one of these fields conflict with a write to any other."""
    with records_in(db, namespace, create=not drop) as records:
        records.couple(glob, fields, agent=agent, drop=drop)


@verbs.command()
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
    with records_in(db, namespace, create=not drop) as records:
        records.merge_rule(glob, field, rule, agent=agent, drop=drop)


@verbs.command()
def rules(db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """List the coupled groups and merge rules."""
    with records_in(db, namespace) as records:
        found = records.rules()
    if as_json:
        print_json(found)
    else:
        rows = ((rule.glob, rule.kind, ", ".join(rule.fields)) for rule in found)
        print_table(("Records", "Rule", "Fields"), rows, wide="Fields")


@verbs.command()
def lease(
    name: Name,
    agent: Agent,
    ttl: Ttl = "60s",
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Keep other writers out, and print the token to write with."""
    with records_in(db, namespace) as records:
        grant = records.lease(name, ttl=ttl, agent=agent).grant
    print_json(grant) if as_json else say(grant.token)


@verbs.command()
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
    with records_in(db, namespace) as records:
        grant = records.renew(name, token, ttl=ttl, agent=agent)
    print_json(grant) if as_json else say(f"Held until {grant.expires_at.isoformat(timespec='seconds')}.")


@verbs.command()
def release(name: Name, token: Token, agent: Agent, db: Db = None, namespace: Namespace = "default") -> None:
    """End a lease."""
    with records_in(db, namespace) as records:
        released = records.release(name, token, agent=agent)
    say("Released." if released else f"{agent} holds no lease on {name} with that token; nothing changed.")
