"""Times reads and writes of a record, in a small log and in a large one. Run: python -m benchmarks.records"""

import statistics
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import accord
from tests.postgres import Postgres

VERSIONS, OBSERVATIONS, SAMPLES = 3_000, 50_000, 100
NAME = "ticket/1"


def measure(records):
    """Median milliseconds of each operation."""
    seconds = {"get": [], "old version": [], "patch": [], "merged patch": [], "conflict": []}

    def timed(label, call, *arguments, **options):
        start = time.perf_counter()
        with suppress(accord.Conflict):
            call(NAME, *arguments, **options)
        seconds[label].append(time.perf_counter() - start)

    for _ in range(SAMPLES):
        version = records.get(NAME).version
        timed("get", records.get)
        timed("old version", records.get, version=1)
        timed("patch", records.patch, {"a": version}, version=version, agent="one")
        timed("merged patch", records.patch, {"b": version}, version=version, agent="two")
        timed("conflict", records.patch, {"a": 0}, version=version, agent="two")
    return {label: 1000 * statistics.median(taken) for label, taken in seconds.items()}


def compare(database, location):
    with accord.connect(location) as store:
        store.records.create(NAME, {"title": "The pool is full"}, agent="one")
        small = measure(store.records)
        for version in range(store.records.get(NAME).version, VERSIONS):
            store.records.patch(NAME, {"a": version}, version=version, agent="one")
        store.observe_many({"text": f"note {number}", "agent": "one"} for number in range(OBSERVATIONS))
        large = measure(store.records)
    for label in small:
        print(f"{database:10}  {label:12}  {small[label]:5.2f}  {large[label]:5.2f}", flush=True)


if __name__ == "__main__":
    print(f"Median ms: in a new store, then after {VERSIONS:,} versions and {OBSERVATIONS:,} observations")
    with tempfile.TemporaryDirectory() as folder:
        compare("SQLite", Path(folder, "store.db"))
    with Postgres() as server:
        compare("PostgreSQL", server.new_store())
