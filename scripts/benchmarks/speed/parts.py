"""The parts of the benchmark. Each yields rows, and lines with the figures behind them."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice

import anyio

from scripts.benchmarks.speed import notes, serving
from scripts.benchmarks.speed.operations import OPERATIONS, WHOLE_LOG
from scripts.benchmarks.speed.report import Row, faster, listed, within
from scripts.benchmarks.speed.stores import loaded, stand_ins
from scripts.benchmarks.speed.timing import seconds
from scripts.benchmarks.speed.workspace import COMMAND, Workspace

Lines = Iterator[Row | str]

DATABASES, PEERS = ("SQLite", "PostgreSQL"), ("LangGraph", "mem0")
SMALL, LARGE, MILLION = 10_000, 100_000, 1_000_000
QUERIES = 320
PEER_LOG = "eventsourcing"
ROUNDS = 3  # For a figure that takes under a second to measure. The systems take turns.


def _everyone(space: Workspace, size: int = 0) -> Iterator[tuple[str, str, str]]:
    """Name, system and location, for stores of a size. Accord goes by the name of each database."""
    runs = [(database, "Accord", database) for database in DATABASES]
    for name, system, database in [*runs, *((peer, peer, "PostgreSQL") for peer in PEERS)]:
        yield name, system, loaded(space, system, database, size) if size else space.empty(database)


def _compared(what: str, figures: dict[str, float], unit: str, needed: float, goal: float) -> Lines:
    peers = {peer: figures[peer] for peer in PEERS}
    for database in DATABASES:
        yield faster(f"{what}, {database}", figures[database], peers, unit, needed, goal)
    yield listed("peers", peers, f" {unit}")


def _medians(results: Sequence[dict]) -> dict[str, float]:
    return {key: statistics.median(result[key] for result in results) for key in results[0]}


def observe(space: Workspace) -> Lines:
    texts = notes.texts(220, seed=2)
    figures = {
        name: space.job(system, "write", at, texts=texts)["p50"] for name, system, at in _everyone(space)
    }
    yield from _compared("observe", figures, "ms", 20, 50)


def appends(space: Workspace) -> Lines:
    given = {"texts": notes.texts(20_000, seed=3), "singly": 2400}
    for database in DATABASES:
        rounds = [
            [space.job(system, "append", space.empty(database), **given) for system in ("Accord", PEER_LOG)]
            for _ in range(ROUNDS)
        ]
        ours, theirs = map(_medians, zip(*rounds, strict=True))
        for way in ours:
            yield faster(f"appends, {way}, {database}", ours[way], {PEER_LOG: theirs[way]}, "/s", 1, 2)


def recall(space: Workspace) -> Lines:
    yield f"  a stand-in vector's mean cosine with the real one: {stand_ins(space).likeness():.2f}"
    for size in (SMALL, LARGE):
        queries = notes.queries(size, QUERIES)
        results = {
            name: space.job(system, "search", at, queries=queries)
            for name, system, at in _everyone(space, size)
        }
        for cut in ("p50", "p95"):
            figures = {name: result[cut] for name, result in results.items()}
            yield from _compared(f"recall {cut} at {size:,}", figures, "ms", 2, 4)
        found = {name: 100 * result["found"] for name, result in results.items()}
        yield listed("queries that found the note that they were cut from", found, "%")
    plain = space.job("sentence-transformers", "search", "", queries=queries)
    yield listed("the peers' embedding of a query, by itself", {"p50": plain["p50"]}, " ms")


def million(space: Workspace) -> Lines:
    small, large = (
        space.job(
            "Accord", "search", loaded(space, "Accord", "SQLite", size), queries=notes.queries(size, QUERIES)
        )
        for size in (SMALL, MILLION)
    )
    for cut in ("p50", "p95"):
        yield within(f"recall {cut} at {MILLION:,}", large[cut], f"at {SMALL:,}", small[cut], "ms", 3, 2)
    yield within(f"peak memory at {MILLION:,}", large["peak"], "1 GB", 1024, "MB", 2, 1)
    yield f"  the first recall took {large['first']:.0f} s; {large['found']:.0%} of queries found their note"


def bulk(space: Workspace) -> Lines:
    figures = {}
    for name, system, location in _everyone(space):
        # mem0 embeds one at a time, however many it is given.
        texts = notes.texts(400 if system == "mem0" else 3000, seed=4)
        figures[name] = space.job(system, "load", location, texts=texts)["rate"]
    yield from _compared("bulk load", figures, "/s", 2, 4)


def start(space: Workspace) -> Lines:
    def first_recall(system: str, location: str, query: str) -> float:
        began = time.time()
        return space.job(system, "first_search", location, query=query)["answered_at"] - began

    queries = notes.queries(SMALL, 3)
    figures = {
        name: statistics.median(first_recall(system, location, query) for query, _ in queries)
        for name, system, location in _everyone(space, SMALL)
    }
    yield from _compared(f"first recall at {SMALL:,}", figures, "s", 5, 10)


def command(space: Workspace) -> Lines:
    commands = {
        "imports": [sys.executable, "-c", "import sqlalchemy, psycopg"],
        "accord --help": [COMMAND, "--help"],
        "accord observe": [COMMAND, "observe", "It rains.", "--agent", "one", "--db", space.empty("SQLite")],
    }
    rounds = [
        [seconds(subprocess.run, words, check=True, capture_output=True) for words in commands.values()]
        for _ in range(9)
    ]
    taken = dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    imports = taken.pop("imports")
    for name, ours in taken.items():
        yield within(name, 1000 * ours, "SQLAlchemy and psycopg", 1000 * imports, "ms", 1.5)


def consolidation(space: Workspace) -> Lines:
    warming, texts = notes.mixed(10, skip=300), notes.mixed(300)
    ours = (
        len(texts)
        / space.job("Accord", "consolidate", space.empty("SQLite"), batches=[warming, texts])["passes"][1]
    )
    plain = space.job("sentence-transformers", "load", "", texts=warming + texts)["rate"]
    yield faster("consolidating mixed notes", ours, {"batch embedding": plain}, "/s", 0.1, 0.5)


def passes(space: Workspace) -> Lines:
    """Half of the new notes are like the stored ones, and half are on other subjects."""
    alike = notes.texts(110, seed=5)
    batches = [alike[:10], alike[10:60] + notes.mixed(25), alike[60:] + notes.mixed(25, skip=25)]
    small, large = (
        space.job(
            "Accord", "consolidate", space.copy(loaded(space, "Accord", "SQLite", size)), batches=batches
        )
        for size in (SMALL, MILLION)
    )
    ours, theirs = (statistics.mean(result["passes"][1:]) for result in (large, small))
    yield within(f"a pass over 100 at {MILLION:,}", ours, f"at {SMALL:,}", theirs, "s", 2)
    yield f"  the first pass took {large['passes'][0]:.0f} s; peak memory was {large['peak']:,.0f} MB"


def busy(space: Workspace) -> Lines:
    queries = [query for query, _ in notes.queries(SMALL, 4000)]
    location = space.copy(loaded(space, "Accord", "SQLite", SMALL))
    result = space.job("Accord", "search_during_pass", location, queries=queries, texts=notes.mixed(100))
    yield within("recall p95 during a pass", result["busy"]["p95"], "idle", result["idle"]["p95"], "ms", 3)


def interfaces(space: Workspace) -> Lines:
    queries, texts = (query for query, _ in notes.queries(SMALL, 2400)), iter(notes.texts(2400, seed=6))
    given = {"recall": queries, "observe": texts}
    store = loaded(space, "Accord", "SQLite", SMALL)
    # With no schedule, since the Python calls have none either.
    with serving.served(space.copy(store), every="never") as server:
        for name, unused in given.items():
            medians = anyio.run(serving.medians, server, name, list(islice(unused, 1600)))
            python = medians.pop("Python")
            for way, ours in medians.items():
                yield within(f"{name} by {way}, time added", ours - python, "allowed", 3, "ms", 1)
            yield f"  {name} by Python: {python:.2f} ms"
    with serving.served(space.copy(store), every="2s") as server:
        for way in ("HTTP", "MCP on HTTP"):
            work = [(name, text) for name, unused in given.items() for text in islice(unused, 384)]
            random.Random(0).shuffle(work)
            failed, rate = anyio.run(serving.crowd, server, way, work)
            yield within(f"{serving.CLIENTS} clients by {way}, errors", failed, "calls", len(work), "", 0)
            yield f"  {rate:.0f} calls a second"


def growth(space: Workspace) -> Lines:
    """Ten times the store may cost ten times as much where the job is the whole log, and else the same.

    Half as much again is allowed for noise and for deeper trees. Only `entity` holds the search index.
    """
    small, large = (dict(_operated(space, size)) for size in (SMALL, LARGE))
    for name in OPERATIONS:
        for what, key, scale, unit, grows in (
            ("time", "seconds", 1000, "ms", name in WHOLE_LOG),
            ("memory", "peak", 1, "MB", name == "entity"),
        ):
            ours, theirs = (scale * results[name][key] for results in (large, small))
            yield within(
                f"{name} at {LARGE:,}, {what}", ours, f"at {SMALL:,}", theirs, unit, 15 if grows else 1.5
            )


def _operated(space: Workspace, size: int) -> Iterator[tuple[str, dict]]:
    store, file = space.copy(loaded(space, "Accord", "SQLite", size)), str(space.scratch / f"{size}.jsonl")
    for name in OPERATIONS:
        location = space.empty("SQLite") if name == "import" else store
        yield name, space.job("Accord", "operate", location, operation=name, file=file)
