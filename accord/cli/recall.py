"""The verbs that read memories: recall, memories and entity."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from accord.cli.memories import print_memories
from accord.cli.options import AsJson, Db, Namespace, existing, parse_json, time_option
from accord.cli.output import print_json, print_json_array, print_table, say
from accord.projections.prompts import render

verbs = Typer()

Statuses = Annotated[
    list[str] | None, Option(help="pending, current, disputed, superseded, expired or retracted. Repeatable.")
]


@verbs.command()
def recall(
    query: Annotated[str, Argument(help="A question or a few words.")],
    k: Annotated[int, Option("-k", "--k", help="The most hits to show.")] = 10,
    as_of: Annotated[str | None, time_option("What was true then.")] = None,
    known_at: Annotated[str | None, time_option("What the store knew then.")] = None,
    since: Annotated[str | None, time_option("Observed then or later.")] = None,
    until: Annotated[str | None, time_option("Observed then or earlier.")] = None,
    agent: Annotated[str | None, Option(help="Only what this agent observed.")] = None,
    session: Annotated[str | None, Option(help="Only this run or conversation.")] = None,
    tag: Annotated[list[str] | None, Option(help="Repeat to require several.")] = None,
    status: Statuses = None,
    where: Annotated[str | None, Option(metavar="JSON", help="A filter on metadata.")] = None,
    min_confidence: Annotated[float | None, Option(help="From 0 to 1.")] = None,
    max_tokens: Annotated[int | None, Option(help="Only the hits that fit a prompt of this size.")] = None,
    prompt: Annotated[bool, Option("--prompt", help="Print compact text for a model's prompt.")] = False,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Answer a query from memory, best first."""
    statuses: Any = status
    with existing(db, namespace) as store:
        hits = store.recall(
            query,
            k=k,
            as_of=as_of,
            known_at=known_at,
            since=since,
            until=until,
            agent=agent,
            session=session,
            tags=tag,
            status=statuses,
            where=parse_json("--where", where),
            min_confidence=min_confidence,
            max_tokens=max_tokens,
        )
    if as_json:
        print_json(hits)
    elif prompt:
        say(render(hits))
    elif hits:
        print_memories(hits)
    else:
        say("Nothing relevant is in memory." if max_tokens is None else "Nothing relevant fits --max-tokens.")


@verbs.command()
def memories(
    status: Statuses = None, db: Db = None, namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """List every memory, or those with a status."""
    statuses: Any = status
    with existing(db, namespace) as store:
        (print_json_array if as_json else print_memories)(store.memories(statuses))


@verbs.command()
def entity(
    name: Annotated[str, Argument(help="A name or an identifier, such as billing-db.")],
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show what is believed about one thing, and what it is linked to."""
    with existing(db, namespace) as store:
        found = store.entity(name)
    if as_json:
        print_json(found)
        return
    if not found.memories:
        say(f"No current memory names {found.name}.")
        return
    print_memories(found.memories)
    if found.neighbours:
        say("")
        rows = ((other.name, len(other.memory_ids), ", ".join(other.relations)) for other in found.neighbours)
        print_table(("Neighbour", "Memories", "Relations"), rows, wide="Neighbour")
