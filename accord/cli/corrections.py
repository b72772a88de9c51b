"""The verbs that show disputes and agents, and correct them."""

from typing import Annotated

from typer import Argument, Option, Typer

from accord.cli.memories import print_memories
from accord.cli.options import Agent, AsJson, Db, Namespace, existing
from accord.cli.output import print_json, print_table, say
from accord.cli.record_output import print_escalation
from accord.memory.records.values import Escalation
from accord.projections.belief.memories import Memory

verbs = Typer()

Id = Annotated[str, Argument(help="A memory's id (m…) or an observation's (o…).")]


@verbs.command()
def conflicts(db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """List the open escalations, then the open disputes, the closest first."""
    with existing(db, namespace) as store:
        found = store.conflicts()
    if as_json:
        print_json(found)
        return
    for case in found:
        if isinstance(case, Escalation):
            print_escalation(case)
        else:
            print_memories(case.memories, with_rivals=False)
        say("")
    say(
        f"{len(found)} open. Settle one with: accord resolve ID --agent YOU"
        if found
        else "Nothing is in dispute."
    )


@verbs.command()
def retract(
    id: Id, agent: Agent, db: Db = None, namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """Take back an observation or a memory."""
    with existing(db, namespace) as store:
        _show(store.retract(id, agent=agent), as_json)


@verbs.command()
def resolve(
    id: Id, agent: Agent, db: Db = None, namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """Decide for a memory and against its rivals, or close an escalation (e…)."""
    with existing(db, namespace) as store:
        _show(store.resolve(id, agent=agent), as_json)


@verbs.command()
def merge(
    ids: Annotated[list[str], Argument(help="Two or more memories.")],
    agent: Agent,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Declare that memories say the same."""
    with existing(db, namespace) as store:
        _show(store.merge(ids, agent=agent), as_json)


@verbs.command()
def split(
    id: Id, agent: Agent, db: Db = None, namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """Undo a merge, or take one observation out of its memory."""
    with existing(db, namespace) as store:
        (print_json if as_json else print_memories)(store.split(id, agent=agent))


@verbs.command()
def agents(db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """Show each agent's record."""
    with existing(db, namespace) as store:
        found = store.agents()
    if as_json:
        print_json(found)
        return
    rows = (
        (a.name, f"{a.reliability:.2f}" + " (set)" * a.pinned, a.observations, a.checked, f"{a.right:.0f}")
        for a in found
    )
    print_table(("Agent", "Reliability", "Observations", "Checked", "Right"), rows, wide="Agent")


@verbs.command()
def rate(
    name: Annotated[str, Argument(help="The agent to rate.")],
    agent: Agent,
    reliability: Annotated[
        float | None, Argument(help="From 0 to 1. Leave it out to learn it again.")
    ] = None,
    db: Db = None,
    namespace: Namespace = "default",
) -> None:
    """Set an agent's reliability."""
    with existing(db, namespace) as store:
        store.rate(name, reliability, agent=agent)


@verbs.command()
def configure(
    dispute_window: Annotated[
        str, Option(metavar="DURATION", help="Reports closer than this are in dispute.")
    ],
    agent: Agent,
    db: Db = None,
    namespace: Namespace = "default",
) -> None:
    """Change a namespace's settings."""
    with existing(db, namespace) as store:
        store.configure(dispute_window=dispute_window, agent=agent)


def _show(memory: Memory | Escalation, as_json: bool) -> None:
    if as_json:
        print_json(memory)
    elif isinstance(memory, Escalation):
        say(f"Closed {memory.id}. {memory.name} was not changed.")
    else:
        print_memories([memory])
