"""`accord consolidate`, once or on a schedule."""

import logging
import signal
import threading
from contextlib import ExitStack, suppress
from typing import Annotated

from typer import Option, Typer

from accord.bootstrap import connect
from accord.cli.options import AsJson, Db, Namespace, existing, own_database
from accord.cli.output import complain, print_json, say
from accord.memory.errors import InvalidInput, ModelError
from accord.memory.inputs import Duration, Input, checked

verbs = Typer()


class _Options(Input):
    every: Duration


@verbs.command()
def consolidate(
    every: Annotated[
        str | None, Option(metavar="DURATION", help="Keep running, with a pass this often: 30s, 5m, 1h.")
    ] = None,
    all_namespaces: Annotated[
        bool,
        Option(
            "--all-namespaces", help="With --every: whichever have work, shared with other such processes."
        ),
    ] = False,
    rejudge: Annotated[
        bool, Option("--rejudge", help="Also judge again what an older judge decided. It can be resumed.")
    ] = False,
    db: Db = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Merge duplicates and find contradictions in what is new."""
    # A service manager's stop is a Ctrl-C too, so that the lease is handed back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if every is not None and rejudge:
        raise InvalidInput("--rejudge runs once, also beside a schedule; leave --every out")
    if every is not None:
        _keep_consolidating(db, None if all_namespaces else namespace, every, as_json)
        return
    if all_namespaces:
        raise InvalidInput("--all-namespaces is for a schedule; add --every 30s")
    with existing(db, namespace) as store:
        report = store.consolidate(rejudge=rejudge)
    (print_json if as_json else say)(report)
    if report.error:
        raise ModelError(report.error)


def _keep_consolidating(db: str | None, namespace: str | None, every: str, as_json: bool) -> None:
    logger = logging.getLogger("accord")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Printer(as_json))
    interval = checked(_Options, {"every": every}).every
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if namespace is None:
            from accord.namespaces import Namespaces

            namespaces = Namespaces(stack.enter_context(own_database(db, create=True)))
            stack.callback(namespaces.stop)
            namespaces.consolidate_every(interval)
        else:
            stack.enter_context(connect(db, namespace=namespace, consolidate_every=interval))
        if not as_json:
            say(f"Consolidating every {every}. Press Ctrl-C to stop.")
        threading.Event().wait()


class _Printer(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.INFO:
            complain(record.getMessage())
        elif self._as_json and isinstance(record.args, tuple):
            print_json(record.args[-1], indent=None)
        else:
            say(record.getMessage())
