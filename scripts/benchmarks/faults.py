"""The long form of the fault tests, then the cost of input at and past the limits."""

import io
import itertools
import os
import sys
import time
import tracemalloc
from functools import reduce
from pathlib import Path

import pytest

import accord
from scripts.benchmarks.belief import new_store

ROOT = Path(__file__).parents[2]
# Faults that are forced in place, and so need no long form.
FORCED = [
    "tests/memory/test_log.py::test_a_follower_cannot_pass_a_slow_commit",
    "tests/test_passes.py::test_a_text_that_the_embedder_fails_on_holds_up_no_other",
    "tests/test_passes.py::test_a_text_that_the_judge_fails_on_meets_later_notes_when_it_is_retried",
]
AWKWARD = {
    "prose": "The replica in Oslo lagged by 12 ms after Dana Reyes raised the limit to 2.5 GB. ",
    "one word": "a",
    "digits": "1,2.",
    "paths": "/a-b_c.d",
    "capitals": "Aa ",
    "spaces": " \t",
    "punctuation": "(:'\"",
    "Chinese": "数据库在东京",
}


def run(_data: Path) -> None:
    os.environ["ACCORD_TEST_LONG"] = "1"
    failed = pytest.main(["-v", *(str(ROOT / test) for test in ["tests/faults", *FORCED])])
    refusals()
    growth()
    sys.exit(failed)


def refusals() -> None:
    row, huge = {"text": "note", "agent": "a"}, "x" * 100_000_000
    wide = reduce(lambda inner, _: [inner] * 100, range(10), 0)
    deep = reduce(lambda inner, _: [inner], range(100_000), 0)
    tags, line = ["tag"] * 1_000_000, io.BytesIO(b'{"text": "a"}\n{' + huge.encode())
    cases = {
        "text of 100 MB": lambda store: store.observe(huge, agent="a"),
        "agent of 100 MB": lambda store: store.observe("note", agent=huge),
        "query of 100 MB": lambda store: store.recall(huge),
        "filter of 100 MB": lambda store: store.recall("note", where={"a": huge}),
        "filter nested 100,000 deep": lambda store: store.recall("note", where={"a": deep}),
        "a million tags": lambda store: store.observe(**row, tags=tags),
        "metadata of 10^20 values": lambda store: store.observe(**row, metadata={"a": wide}),
        "metadata nested 100,000 deep": lambda store: store.observe(**row, metadata={"a": deep}),
        "an endless batch": lambda store: store.observe_many(itertools.repeat(row)),
        "a batch of 6 GB": lambda store: store.observe_many([row | {"text": huge[:65_000]}] * 100_000),
        "a record of 100 MB": lambda store: store.records.create("r", {"a": huge}, agent="a"),
        "a line of 100 MB": lambda store: store.import_file(line, agent="a"),
    }
    print("\nPast a limit                     seconds   extra MB")
    with new_store() as store:
        for name, case in cases.items():
            seconds = _seconds(_refused, case, store)
            tracemalloc.start()
            _refused(case, store)
            print(f"{name:32} {seconds:7.3f} {tracemalloc.get_traced_memory()[1] / 1e6:10.1f}")
            tracemalloc.stop()


def _refused(case, store):
    with pytest.raises(accord.InvalidInput):
        case(store)


def growth() -> None:
    print("\nObserve two such notes, consolidate and recall: seconds at 6 kB, at 60 kB, and their ratio")
    _seconds(_whole_job, AWKWARD["prose"], 100)
    for name, unit in AWKWARD.items():
        small, large = (_seconds(_whole_job, unit, size) for size in (6_000, 60_000))
        print(f"{name:12} {small:7.2f} {large:7.2f} {large / small:6.1f}")


def _whole_job(unit, size):
    filler = unit * (size // len(unit.encode()))
    with new_store() as store:
        store.observe_many(
            {"text": f"Report: {filler} The port is {port}.", "agent": "a"} for port in (80, 81)
        )
        assert store.consolidate().error is None
        assert store.recall(f"Report {filler}")


def _seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began
