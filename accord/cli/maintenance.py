from typer import Exit, Typer

from accord.cli.options import AsJson, Db, Namespace, existing
from accord.cli.output import print_fields, print_json, say, when
from accord.cli.record.output import print_rates

verbs = Typer()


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
