"""`accord explain`."""

from typer import Typer

from accord.cli.corrections import Id
from accord.cli.memories import status_of
from accord.cli.options import AsJson, Db, Namespace, existing
from accord.cli.output import console, print_json, print_table, say, styled, when
from accord.projections.belief.explanation import Decision, Explanation, Source

verbs = Typer()

_SHOWN = 20
_ROLES = {
    "says more": "said this and more",
    "said again": "said it earlier too; an agent counts once",
    "derived": "only repeated it",
    "moved on": "said it, and has since said otherwise",
    "retracted": "said it, and that was retracted",
}
_FINDINGS = {
    "same": "says the same as",
    "detail": "differs only in detail from",
    "conflict": "contradicts",
    "unrelated": "is no rival of",
}
_CORRECTIONS = {
    "retract": "retracted",
    "resolve": "settled a dispute for",
    "merge": "merged",
    "split": "split",
}


@verbs.command()
def explain(id: Id, db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """Tell the story of a memory: who said it, who decided what, and what it replaced."""
    with existing(db, namespace) as store:
        story = store.explain(id)
    if as_json:
        print_json(story)
        return
    console().print(styled(story.memory.text, "bold"))
    say(_standing(story))
    _section("Who said so", [_source(source) for source in story.sources])
    _section("What was decided", [_decision(decision) for decision in story.decisions])
    if len(story.timeline) > 1:
        console().print(styled("\nOver time", "bold"))
        rows = (
            (
                when(near.valid_from),
                near.text,
                status_of(near),
                f"{near.confidence:.2f}",
                styled(near.id, "dim"),
            )
            for near in story.timeline
        )
        print_table(("From (UTC)", "Memory", "Status", "Conf.", "Id"), rows, wide="Memory")


def _standing(story: Explanation) -> str:
    memory = story.memory
    if memory.status in ("superseded", "expired"):
        held = f"from {when(memory.valid_from)} to {when(memory.valid_to)} UTC"
        return f"{memory.id} is {memory.status}. It held {held}."
    if memory.status == "retracted":
        return f"{memory.id} was retracted."
    outdated = "".join(f" “{part}” is outdated." for part in memory.outdated)
    outdated += " It is possibly outdated." * memory.possibly_outdated
    since = f"since {when(memory.valid_from)} UTC"
    return f"{memory.id} is {memory.status}, with confidence {memory.confidence:.2f}, {since}.{outdated}"


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        console().print(styled(f"\n{heading}", "bold"))
        if len(lines) > _SHOWN:
            lines = [lines[0], f"… and {len(lines) - _SHOWN} more; --json has all", *lines[1 - _SHOWN :]]
        say("\n".join(f"  {line}" for line in lines))


def _source(source: Source) -> str:
    observation = source.observation
    weight = f", which adds {source.added:.2f}" if source.added else ""
    action = _ROLES.get(source.role, "said it")
    who = f"{observation.agent} (reliability {source.reliability:.2f})"
    return (
        f"{when(observation.observed_at)}  {who} {action}{weight}\n"
        f"{'':23}{observation.id}: “{' '.join(observation.text.split())}”"
    )


def _decision(decision: Decision) -> str:
    ids, action = decision.observation_ids, decision.action
    if action in _CORRECTIONS:
        line = f"{decision.agent} {_CORRECTIONS[action]} {', '.join(ids[: 1 if action == 'resolve' else 5])}"
    elif action == "new":
        line = f"{ids[0]} said something new"
    else:
        how = f"by {decision.stage}: {decision.probability:.2f}{'' if decision.sure else ', not sure'}"
        line = f" {_FINDINGS[action]} ".join(ids) + f" ({how})"
    return f"{when(decision.at)}  {line}"
