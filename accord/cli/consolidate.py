import logging
import signal
import threading
from contextlib import suppress
from typing import Annotated

from typer import Option, Typer

from accord.cli.options import AsJson, Db, Namespace, existing
from accord.cli.output import complain, print_json, say
from accord.consolidator.report import Report
from accord.memory.errors import ModelError
from accord.store import connect

verbs = Typer()


@verbs.command()
def consolidate(
    every: Annotated[
        str | None, Option(metavar="DURATION", help="Keep running, with a pass this often: 30s, 5m, 1h.")
    ] = None,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Merge duplicates and find contradictions in what is new."""
    # A service manager's stop is a Ctrl-C too, so that the lease is handed back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if every is not None:
        _keep_consolidating(db, namespace, every, as_json)
        return
    with existing(db, namespace) as store:
        report = store.consolidate()
    (print_json if as_json else say)(report)
    if report.error:
        raise ModelError(report.error)


def _keep_consolidating(db: str | None, namespace: str, every: str, as_json: bool) -> None:
    logger = logging.getLogger("accord")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Printer(as_json))
    with connect(db, namespace=namespace, consolidate_every=every) as store, suppress(KeyboardInterrupt):
        if not as_json:
            say(f"Consolidating {store.status().database} every {every}. Press Ctrl-C to stop.")
        threading.Event().wait()


class _Printer(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        if not isinstance(record.msg, Report):
            complain(record.getMessage())
        elif self._as_json:
            print_json(record.msg, indent=None)
        else:
            say(record.msg)
