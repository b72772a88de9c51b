import json
from itertools import islice
from typing import Annotated

from typer import Option, Typer

from accord.cli.options import AsJson, Db, Namespace, existing
from accord.cli.output import print_json_array, print_table, when
from accord.memory.events import OBSERVED, Consolidated, Event, Rejudged

verbs = Typer()

_SCREENFUL = 50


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
