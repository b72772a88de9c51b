"""`accord record …`."""

from typer import Typer

from accord.cli.record import editing, sharing

_record = Typer()
for module in (editing, sharing):
    _record.add_typer(module.verbs)

verbs = Typer()
verbs.add_typer(_record, name="record", help="Read and edit versioned records.")
