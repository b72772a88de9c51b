import itertools
import random
import resource
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import accord
from tests.faults.load import assert_whole, fork, write
from tests.helpers import connect, eventually

pytestmark = pytest.mark.usefixtures("judge", "short_lease")

CUT = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'accord'"


@contextmanager
def under_load(store):
    """Four threads that write, and retry under the same keys. Yields what has been acknowledged."""
    acknowledged, done = [], threading.Event()

    def work(thread):
        for name in (f"t{thread}-{number}" for number in itertools.count()):
            while not done.is_set():
                try:
                    write(store, name)
                    acknowledged.append(name)
                    break
                except accord.DatabaseError:
                    time.sleep(0.02)
            else:
                return

    with ThreadPoolExecutor(4) as pool:
        threads = [pool.submit(work, thread) for thread in range(4)]
        try:
            yield acknowledged
        finally:
            done.set()
        for thread in threads:
            thread.result()


@pytest.mark.parametrize("fault", ["stopped", "connections cut"])
def test_clients_outlive_the_servers_faults(postgres, rounds, fault):
    db, rng = postgres.new_store(), random.Random(5)
    with connect(db, consolidate_every="50ms") as store:
        with under_load(store) as acknowledged:
            for _ in range(rounds(2, 10)):
                time.sleep(rng.uniform(0.05, 0.3))
                if fault == "stopped":
                    postgres.stop()
                    postgres.start()
                else:
                    postgres.execute(CUT)
                before = len(acknowledged)
                eventually(lambda: len(acknowledged) > before + 4)  # noqa: B023
        eventually(lambda: store.status().pending == 0)
        assert store.recall(acknowledged[-1])
    assert_whole(db, acknowledged)


def test_a_full_disk_is_a_clear_error_and_work_goes_on_once_there_is_room(tmp_path):
    db, (receive, send) = tmp_path / "store.db", fork.Pipe(duplex=False)

    def child():
        with connect(db) as store:
            _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, most))
            try:
                for count in range(10_000):
                    write(store, f"w{count}")
            except accord.DatabaseError as error:
                resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
                write(store, f"w{count}")
                store.consolidate()
                send.send((count, str(error)))

    process = fork.Process(target=child)
    process.start()
    process.join()
    assert receive.poll()
    count, message = receive.recv()
    assert "disk has room" in message
    assert_whole(db, [f"w{number}" for number in range(count + 1)])


def test_a_dump_taken_under_load_restores_and_takes_further_appends(postgres):
    for name in ("dumped", "restored"):
        postgres.execute(f"CREATE DATABASE {name}")
    with (
        connect(postgres.url("dumped"), consolidate_every="50ms") as store,
        under_load(store) as names,
    ):
        eventually(lambda: len(names) > 10)
        before = list(names)
        dump = subprocess.check_output([postgres.programs / "pg_dump", "-Fc", postgres.url("dumped")])
    subprocess.run([postgres.programs / "pg_restore", "-d", postgres.url("restored")], input=dump, check=True)
    with connect(postgres.url("restored")) as store:
        write(store, "later")
        store.consolidate()
    assert_whole(postgres.url("restored"), [*before, "later"])
