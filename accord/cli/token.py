"""`accord token …`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

from accord.cli.options import AsJson, Namespace, OwnDb, own_database
from accord.cli.output import print_json, print_table, say, when
from accord.memory.errors import InvalidInput
from accord.memory.inputs import checked
from accord.memory.tokens import NewToken, Tokens

verbs = Typer()
token = Typer(help="Create, list and revoke the tokens that `accord serve` accepts.", rich_markup_mode=None)
verbs.add_typer(token, name="token")


@token.command()
def create(
    agent: Annotated[str, Option(help="Whom its writes are attributed to.")],
    role: Annotated[str, Option(help="reader, agent or operator.")] = "agent",
    all_namespaces: Annotated[bool, Option("--all-namespaces", help="Let it into every namespace.")] = False,
    expires_in: Annotated[str | None, Option(metavar="DURATION", help="Such as 12h or 30d.")] = None,
    db: OwnDb = None,
    namespace: Namespace = "default",
) -> None:
    """Print a new token. It cannot be shown again."""
    if all_namespaces and namespace != "default":
        raise InvalidInput("--all-namespaces and --namespace contradict each other; give one")
    covered = None if all_namespaces else namespace
    request = checked(
        NewToken, {"agent": agent, "role": role, "namespace": covered, "expires_in": expires_in}
    )
    with own_database(db, create=True) as database:
        say(Tokens(database).create(request))


@token.command("list")
def list_(
    db: OwnDb = None,
    namespace: Annotated[str | None, Option(help="Only those that it lets in.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the tokens, without their secrets."""
    with own_database(db, create=False) as database:
        found = [one for one in Tokens(database).issued() if namespace is None or one.covers(namespace)]
    if as_json:
        print_json([asdict(one) | {"namespace": one.namespace or None, "state": one.state} for one in found])
        return
    rows = ((t.id, t.agent, t.namespace or "(all)", t.role, when(t.created_at), t.state) for t in found)
    print_table(("Id", "Agent", "Namespace", "Role", "Created (UTC)", "State"), rows, wide="Agent")


@token.command()
def revoke(
    id: Annotated[str, Argument(help="A token's id, or the token itself.")],
    db: OwnDb = None,
    namespace: Annotated[str | None, Option(help="Refuse unless the token is for this one.")] = None,
) -> None:
    """End a token at once, on every server."""
    with own_database(db, create=False) as database:
        revoked = Tokens(database).revoke(id, namespace)
    say(f"Revoked {revoked.id}, a token of {revoked.agent}.")
