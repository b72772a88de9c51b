"""The verbs that inspect and repair a store: status, log, rebuild, verify and reembed."""

import json
from itertools import islice
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from accord.cli.options import AsJson, Db, Namespace, existing
from accord.cli.output import print_fields, print_json, print_json_array, print_table, say, when
from accord.cli.record_output import print_rates
from accord.memory.events import OBSERVED, Consolidated, Event, Rejudged

verbs = Typer()

_SCREENFUL = 50


@verbs.command()
def status(db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """Show how much is stored and pending, how the last pass went, and how often records conflict."""
    with existing(db, namespace) as store:
        state = store.status()
    if as_json:
        print_json(state)
        return
    last_pass = f"{when(state.last_pass_at)} UTC, in {state.last_pass_seconds or 0:.1f} s"
    older = f"decisions by judge {', '.join(state.older_judges)} remain; run: accord consolidate --rejudge"
    print_fields(
        {
            "Database": state.database,
            "Namespace": state.namespace,
            "Events": f"{state.position:,}",
            "Observations": f"{state.observations:,}",
            "Pending": f"{state.pending:,}",
            "Consolidator": state.consolidator or "none running",
            "Last pass": last_pass if state.last_pass_at else "never",
            **({"Failed": state.error} if state.error else {}),
            **({"Older judge": older} if state.older_judges else {}),
        }
    )
    print_rates(state.conflict_rates)


@verbs.command()
def rebuild(db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """Drop the views and replay them from the log."""
    with existing(db, namespace) as store:
        store.rebuild()
        events = store.status().position
    if as_json:
        print_json({"events": events})
    else:
        say(f"Rebuilt the views from {events:,} events.")


@verbs.command()
def verify(db: Db = None, namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """Check the log, and compare the views with a replay of it."""
    with existing(db, namespace) as store:
        result = store.verify()
    if as_json:
        print_json(result)
    else:
        say(
            "\n".join(result.problems) or f"All {result.events:,} events are whole, and the views match them."
        )
    if not result:
        raise Exit(1)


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


@verbs.command()
def log(
    after: Annotated[
        int | None,
        Option(help=f"Start after this position. Default: the last {_SCREENFUL}; with --json, all."),
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="The most events to show.")] = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show the events, in order."""
    with existing(db, namespace) as store:
        if after is None:
            after = 0 if as_json else max(0, store.status().position - (limit or _SCREENFUL))
        events = islice(store.events(after), limit)
        if as_json:
            print_json_array(events)
        else:
            rows = ((e.position, when(e.recorded_at), e.agent[:24], e.type, _summary(e)) for e in events)
            print_table(("#", "Recorded (UTC)", "Agent", "Event", "Content"), rows, wide="Content")


def _summary(event: Event) -> str:
    if event.payload is None:
        return "(erased)"
    if event.type == OBSERVED:
        return str(event.payload["text"])
    if event.type == Consolidated.type:
        decision = Consolidated.of(event)
        verdicts = (f"; {c.verdict.relation}: #{c.first}" for c in decision.comparisons)
        emitted = f"#{decision.observation} → {decision.memory}, {decision.status}, {decision.confidence:.2f}"
        return emitted + "".join(verdicts)
    if event.type == Rejudged.type:
        rejudged = Rejudged.of(event)
        reached = f"up to #{rejudged.resume_at}" if rejudged.resume_at else "to the end"
        return f"by judge {rejudged.judge}, {reached}"
    return json.dumps(event.payload, ensure_ascii=False)
