"""The `accord` command."""

import typer

from accord.cli import (
    consolidate,
    corrections,
    demo,
    explain,
    maintenance,
    observe,
    recall,
    records,
    serve,
    token,
    transfer,
)
from accord.cli.output import complain
from accord.cli.progress import showing_progress
from accord.memory.errors import AccordError

app = typer.Typer(
    help="One memory that many AI agents share.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_EVERYDAY = observe, recall, consolidate, explain, corrections, records
for module in (*_EVERYDAY, maintenance, transfer, serve, token, demo):
    app.add_typer(module.verbs)


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status. An error is one line, never a traceback."""
    try:
        with showing_progress():
            return app(arguments or ["--help"], prog_name="accord", standalone_mode=False) or 0
    except AccordError as error:
        complain(str(error))
        return 1
    except typer.TyperException as error:
        complain(f"{error.format_message()} Add --help for usage.")
        return 2
