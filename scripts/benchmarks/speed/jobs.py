"""What is timed, in a process of its own: arguments on standard input, figures on standard output."""

import json
import multiprocessing
import statistics
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scripts.benchmarks.speed.systems import SYSTEMS
from scripts.benchmarks.speed.timing import peak_megabytes, percentiles, seconds

WARM_UP = 20
WRITERS, BATCH = 8, 1000


def write(connect: Callable, texts: list[str]) -> dict:
    system = connect()
    return percentiles([seconds(system.write, text) for text in texts][WARM_UP:])


def append(connect: Callable, texts: list[str], singly: int) -> dict:
    """Appends a second."""
    system = connect()
    one = [seconds(system.write, text) for text in texts[:singly]][WARM_UP:]
    batches = [seconds(system.write_many, texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)]
    return {
        "one writer": 1 / statistics.mean(one),
        "eight writers": singly / _write_together(connect, texts[:singly]),
        "batches": len(texts) / sum(batches),
    }


def _write_together(connect: Callable, texts: list[str]) -> float:
    context = multiprocessing.get_context("spawn")
    barrier, turn = context.Barrier(WRITERS + 1, timeout=60), context.Lock()
    shares = (texts[number::WRITERS] for number in range(WRITERS))
    writers = [context.Process(target=_write_share, args=(connect, share, barrier, turn)) for share in shares]
    for writer in writers:
        writer.start()
    barrier.wait()
    return seconds(barrier.wait)


def _write_share(
    connect: Callable, texts: list[str], barrier: threading.Barrier, turn: threading.Lock
) -> None:
    with turn:  # eventsourcing fails if several processes open a store at once.
        system = connect()
    system.write("Ready.")
    barrier.wait()
    for text in texts:
        system.write(text)
    barrier.wait()


def search(connect: Callable, queries: list[tuple[str, str]]) -> dict:
    system = connect()
    first = seconds(system.search, "Is anything there?")
    found: list[bool] = []

    def ask(query: str, source: str) -> None:
        found.append(source in system.search(query))

    durations = [seconds(ask, *query) for query in queries][WARM_UP:]
    return percentiles(durations) | {
        "found": statistics.mean(found),
        "first": first,
        "peak": peak_megabytes(),
    }


def first_search(connect: Callable, query: str) -> dict:
    assert connect().search(query)
    return {"answered_at": time.time()}


def load(connect: Callable, texts: list[str]) -> dict:
    """Notes a second, until a search sees them."""
    system = connect()
    system.load(texts[:WARM_UP])
    system.search(texts[0])
    taken = seconds(system.load, texts[WARM_UP:]) + seconds(system.search, texts[-1])
    return {"rate": (len(texts) - WARM_UP) / taken}


def consolidate(connect: Callable, batches: list[list[str]]) -> dict:
    """Seconds for a pass over each batch. The first also loads the models and the index."""
    system, passes = connect(), []
    for batch in batches:
        system.write_many(batch)
        report = system.store.consolidate()
        assert report.observations == len(batch), report
        passes.append(report.seconds)
    return {"passes": passes, "peak": peak_megabytes()}


def search_during_pass(connect: Callable, queries: list[str], texts: list[str]) -> dict:
    """In one process, as in a server with its schedule. A query comes every 30 ms."""
    system, unasked = connect(), iter(queries)

    def ask() -> float:
        time.sleep(0.03)
        return seconds(system.search, next(unasked))

    system.write_many(texts[:WARM_UP])
    system.store.consolidate()
    idle = [ask() for _ in range(200)][WARM_UP:]
    system.write_many(texts[WARM_UP:])
    passing, busy = threading.Thread(target=system.store.consolidate), []
    passing.start()
    while passing.is_alive():
        busy.append(ask())
    assert not system.store.status().pending
    return {"idle": percentiles(idle), "busy": percentiles(busy)}


def operate(connect: Callable, operation: str, file: str) -> dict:
    from scripts.benchmarks.speed.operations import OPERATIONS

    return {"seconds": OPERATIONS[operation](connect().store, Path(file)), "peak": peak_megabytes()}


if __name__ == "__main__":
    name, job, location = sys.argv[1:]
    print(json.dumps(globals()[job](partial(SYSTEMS[name], location), **json.load(sys.stdin))))
