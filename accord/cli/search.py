from typing import Annotated

from typer import Argument, Typer

from accord.cli.memories import print_memories
from accord.cli.options import AsJson, Db, Namespace, existing
from accord.cli.output import print_json, print_table, say

verbs = Typer()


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


@verbs.command()
def reembed(
    model: Annotated[
        str | None, Argument(help="A sentence-transformers name or folder. Default: ACCORD_EMBEDDING_MODEL.")
    ] = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Change the embedding model in place. Recall keeps answering meanwhile."""
    with existing(db, namespace) as store:
        done = store.reembed(model)
    if as_json:
        print_json(done)
    elif done.previous == done.model:
        say(f"The namespace is already embedded with {done.model}.")
    else:
        say(f"Embedded {done.observations:,} observations; the namespace now uses {done.model}.")
