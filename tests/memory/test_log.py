import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest

import accord
from accord.memory.events import Draft
from tests.helpers import at, eventually, python

WRITER = """
import sys, accord
db, agent = sys.argv[1:]
print("ready", flush=True)
sys.stdin.readline()
with accord.connect(db) as store:
    for number in range(200):
        store.observe(f"note {number}", agent=agent)
"""


def test_an_observation_is_read_back_whole(db):
    fields = {
        "session": "run-1",
        "observed_at": datetime(2026, 3, 1, 1, tzinfo=timezone(timedelta(hours=9))),
        "expires_at": at(days=100),
        "claim": accord.Claim("pool", "size", 100, many=True),
        "tags": ["ops", "数据库"],
        "metadata": {"z": [1, 2.0, None, True], "a": {"big": 2**70}},
        "confidence": 0.0,
    }
    with accord.connect(db) as store:
        seen = store.observe("  Ünïcode 🙂\r\n'; --", agent="monitor", key="k", **fields)
    with accord.connect(db) as store:
        assert store.observe(seen.text, agent="monitor", key="k", **fields) == seen
    assert {name: getattr(seen, name) for name in fields} == fields
    assert (seen.text, seen.position, seen.observed_at.tzinfo) == ("  Ünïcode 🙂\r\n'; --", 1, UTC)


def test_eight_processes_on_a_new_store_leave_no_gap_and_a_follower_sees_all(db):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [python(WRITER, db, f"agent-{number}", **pipes) for number in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
        writer.stdout.close()

    followed = []
    with accord.connect(db) as store:
        running = True
        while running:
            running = any(writer.poll() is None for writer in writers)
            followed += store.events(followed[-1].position if followed else 0)

    assert [writer.wait() for writer in writers] == [0] * 8
    assert [event.position for event in followed] == list(range(1, 1601))
    for number in range(8):
        own = [event.payload["text"] for event in followed if event.agent == f"agent-{number}"]
        assert own == [f"note {n}" for n in range(200)]
    assert [event.recorded_at for event in followed] == sorted(event.recorded_at for event in followed)


def test_a_follower_cannot_pass_a_slow_commit(log, store):
    with ThreadPoolExecutor(1) as pool:
        with log.database.write() as connection:
            log.append(connection, [Draft("observed", "slow", {"text": "first"})])
            quick = pool.submit(store.observe, "second", agent="quick")
            with pytest.raises(TimeoutError):
                quick.result(0.2)
            assert list(store.events()) == []
        assert quick.result().position == 2
    assert [event.agent for event in store.events()] == ["slow", "quick"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt, ValueError])
def test_a_rolled_back_append_leaves_no_gap(log, store, fault):
    def append_and_fail():
        with log.database.write() as connection:
            log.append(connection, [Draft("observed", "a", {"text": "lost"})])
            raise fault

    with pytest.raises(fault):
        append_and_fail()
    assert store.observe("kept", agent="a").position == 1
    assert log.commit([Draft("observed", "a", {"text": "next"})])[0].position == 2


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE accord_events SET agent = 'x'",
        "DELETE FROM accord_events",
        "UPDATE accord_payloads SET body = '{}'",
        "DELETE FROM accord_payloads",
    ],
)
def test_the_database_refuses_to_change_the_log(log, store, statement):
    store.observe("note", agent="a")
    with pytest.raises(accord.DatabaseError, match="append-only"), log.database.write() as connection:
        connection.exec_driver_sql(statement)


def test_eight_threads_with_one_key_make_one_observation(store):
    barrier = threading.Barrier(8)

    def send(_):
        barrier.wait()
        return store.observe("note", agent="a", key="once")

    with ThreadPoolExecutor(8) as pool:
        assert len({seen.id for seen in pool.map(send, range(8))}) == 1
    assert len(list(store.events())) == 1


def test_a_key_with_other_content_is_refused_and_its_batch_with_it(store):
    store.observe("note", agent="a", key="k")
    with pytest.raises(accord.KeyReused, match="'k'"):
        store.observe_many([{"text": "fine", "agent": "a"}, {"text": "other", "agent": "a", "key": "k"}])
    assert len(list(store.events())) == 1


def test_keys_are_each_agents_own(store):
    assert [store.observe("note", agent=agent, key="step-1").position for agent in "aba"] == [1, 2, 1]


def test_a_batch_answers_every_row_in_order(store):
    store.observe("old", agent="a", key="old")
    rows = [("new", None), ("old", "old"), ("twice", "t"), ("new", None), ("twice", "t")]
    seen = store.observe_many({"text": text, "agent": "a", "key": key} for text, key in rows)
    assert [(one.text, one.position) for one in seen] == [
        ("new", 2),
        ("old", 1),
        ("twice", 3),
        ("new", 4),
        ("twice", 3),
    ]
    assert store.observe_many([]) == []


def test_a_batch_may_be_larger_than_a_statement_and_a_page(store):
    rows = [{"text": f"note {n}", "agent": "a", "key": str(n)} for n in range(4500)]
    assert store.observe_many(rows) == store.observe_many(rows)
    assert [event.position for event in store.events(after=10)] == list(range(11, 4501))


def test_nothing_crosses_a_namespace(db, judge):
    names = ["a_b", "a-b", "a_b2", "A_B", "a%"]
    ids = {}
    for name in names:
        with accord.connect(db, namespace=name) as store:
            ids[name] = store.observe(f"owner is {name}", agent="a", key="k").id
            store.consolidate()
    for name in names:
        with accord.connect(db, namespace=name) as store:
            assert [(hit.text, hit.rivals) for hit in store.recall("owner")] == [(f"owner is {name}", [])]
    with accord.connect(db, namespace="a_b") as store, pytest.raises(accord.NotFound):
        store.observe("repeat", agent="a", derived_from=[ids["a-b"]])


def test_a_process_that_only_observes_loads_no_model_library(db):
    program = """
import sys, accord.cli
assert accord.cli.run(["observe", "note", "--agent", "a", "--db", sys.argv[1]]) == 0
heavy = {"torch", "transformers", "sentence_transformers", "onnxruntime", "numpy"} & set(sys.modules)
assert not heavy, heavy
"""
    assert python(program, db).wait() == 0


def test_writers_do_not_fail_on_a_server_with_a_stricter_isolation_level(postgres):
    strict = postgres.new_store() + "%20-cdefault_transaction_isolation%3Dserializable"
    with accord.connect(strict) as store, ThreadPoolExecutor(1) as pool:
        with store._log.database.write() as connection:
            store._log.append(connection, [Draft("observed", "slow", {"text": "first"})])
            waiting = pool.submit(store.observe, "second", agent="quick")
            blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            eventually(lambda: connection.exec_driver_sql(blocked).scalar())
        assert waiting.result().position == 2
        assert len(list(store.events())) == 2


def test_the_first_write_after_a_restart_succeeds(postgres):
    with accord.connect(postgres.new_store()) as store:
        with store._log.database.read(), store._log.database.read(), store._log.database.read():
            pass
        postgres.stop()
        postgres.start()
        assert store.observe("note", agent="a").position == 1


def test_a_batch_of_several_statements_is_all_or_none(log, store):
    appended = log.database.backend.append

    def failing_late(driver, namespace, now, entries):
        if '"last"' in entries[-1].body:
            raise KeyboardInterrupt
        return appended(driver, namespace, now, entries)

    log.database.backend = replace(log.database.backend, append=failing_late)
    with pytest.raises(KeyboardInterrupt):
        log.commit([Draft("observed", "a", {"text": text}) for text in ["note"] * 1000 + ["last"]])
    assert list(store.events()) == []
