"""One Store, with the real embedding model, shared by threads and by forked workers."""

from concurrent.futures import ThreadPoolExecutor

import accord
from tests.fakes import SlotJudge
from tests.faults.load import assert_whole, fork, write

shared = None


def work(name):
    write(shared, name)
    assert any(
        name in hit.text for hit in shared.recall(f"{name}.1", status=["pending", "current", "superseded"])
    )
    if name.endswith("0"):
        shared.consolidate()
    return name


def test_a_forked_pool_and_32_threads_share_one_store(db, rounds, monkeypatch):
    count = rounds(32, 320)
    with (
        accord.connect(db, consolidate_every="100ms", judge=SlotJudge()) as store,
        ThreadPoolExecutor(32) as threads,
    ):
        monkeypatch.setitem(globals(), "shared", store)
        work("first")
        # The workers are forked while the threads are in the middle of their calls.
        by_threads = threads.map(work, [f"thread{number}" for number in range(count)])
        with fork.Pool(4) as workers:
            by_workers = workers.map_async(work, [f"worker{number}" for number in range(count)]).get(240)
        names = [*by_threads, *by_workers]
    assert_whole(db, names)
