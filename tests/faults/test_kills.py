import os
import random
import signal
import time
from operator import methodcaller

import pytest
from sqlalchemy import Engine, event

from accord.consolidator import passes
from tests.faults.load import Receipts, assert_whole, fork, keep_writing, write
from tests.helpers import connect

pytestmark = pytest.mark.usefixtures("judge", "short_lease")


def killed_during(work, rng, statements):
    """Run `work` in a child, and kill -9 it from here within a moment of a random SQL statement."""
    reached, count = fork.Semaphore(0), rng.randint(1, statements)

    def child():
        seen = iter(range(1, 10**9))
        event.listen(Engine, "before_cursor_execute", lambda *_: next(seen) == count and reached.release())
        work()
        time.sleep(600)

    process = fork.Process(target=child)
    process.start()
    assert reached.acquire(timeout=120)
    time.sleep(rng.uniform(0, 0.002))
    process.kill()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def forever(db, step):
    with connect(db) as store:
        while True:
            step(store)


def test_writers_killed(db, tmp_path, rounds):
    rng, receipts = random.Random(1), Receipts(tmp_path / "receipts")
    connect(db).close()
    for round in range(rounds(4, 25)):
        # Every second writer starts by retrying what the last one did.
        killed_during(lambda: keep_writing(db, receipts, round // 2), rng, 200)  # noqa: B023
        assert_whole(db, receipts.read())
    assert receipts.read()


def test_projections_killed(db, store, rounds):
    rng, names = random.Random(2), [f"w{number}" for number in range(20)]
    for name in names:
        write(store, name)
    store.consolidate()
    before = list(store.memories())
    for _ in range(rounds(4, 25)):
        killed_during(lambda: forever(db, methodcaller("rebuild")), rng, 120)
        assert_whole(db, names)
        assert list(store.memories()) == before


def test_passes_killed(db, store, rounds, monkeypatch):
    monkeypatch.setattr(passes, "BATCH", 4)
    rng, names = random.Random(3), []
    for round in range(rounds(3, 25)):
        for number in range(4):
            names.append(f"w{round}-{number}")
            write(store, names[-1])
        killed_during(lambda: forever(db, methodcaller("consolidate")), rng, 350)
        assert_whole(db, names)
    store.consolidate()
    assert store.status().pending == 0
    assert_whole(db, names)


def test_migrations_killed(db, tmp_path, request, rounds):
    rng = random.Random(4)
    for round in range(rounds(3, 25)):
        new = request.getfixturevalue("postgres").new_store() if "://" in db else tmp_path / f"{round}.db"
        killed_during(lambda: connect(new), rng, 35)  # noqa: B023
        with connect(new) as store:
            write(store, "first")
        assert_whole(new, ["first"])


def test_a_consolidator_paused_past_its_lease_commits_nothing(db, store, judge):
    def pause_once(pairs):
        judge.before = lambda _: None
        os.kill(os.getpid(), signal.SIGSTOP)

    def child():
        judge.before, judge.version = pause_once, "paused"
        store.consolidate()

    write(store, "first")
    process = fork.Process(target=child)
    process.start()
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    try:
        assert store.consolidate().observations == 3
    finally:
        os.kill(process.pid, signal.SIGCONT)
        process.join()
    assert process.exitcode == 0
    assert {event.payload["judge"] for event in store.events() if event.type == "consolidated"} == {"slots"}
    assert_whole(db, ["first"])
