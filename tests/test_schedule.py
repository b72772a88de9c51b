import logging
import threading

import pytest

import accord
from tests.helpers import connect, eventually, texts

pytestmark = pytest.mark.usefixtures("judge")


def test_the_schedule_consolidates_and_keeps_its_lease_until_closed(db, store):
    with connect(db, consolidate_every="20ms"):
        for value in (1, 2):
            store.observe(f"pool size is {value}", agent="a")
            eventually(lambda: store.status().pending == 0)
        assert store.status().consolidator is not None
    assert store.status().consolidator is None
    assert texts(store.memories("current")) == ["pool size is 2"]


def test_a_caller_gets_the_holder_to_catch_up_without_waiting_for_its_interval(db, store, judge):
    threads = set()
    judge.before = lambda _: threads.add(threading.current_thread())
    with connect(db, consolidate_every="1d"):
        eventually(lambda: store.status().last_pass_at)
        store.observe_many({"text": f"pool size is {value}", "agent": "a"} for value in (1, 2))
        assert store.consolidate().conflicts == 1
    assert [thread.name for thread in threads] == ["accord-pass_0"]


def test_a_standby_takes_over_when_the_holder_leaves(db, store):
    with connect(db, consolidate_every="1d") as holder:
        eventually(lambda: store.status().last_pass_at)
        with connect(db, consolidate_every="20ms"):
            store.observe("pool size is 1", agent="a")
            holder.close()
            eventually(lambda: store.status().pending == 0)


def test_a_failing_schedule_reports_once_and_recovers(db, store, encoder, caplog):
    calls = []

    def broken(_):
        calls.append(1)
        raise OSError("no model")

    encoder.before = broken
    store.observe("note", agent="a")
    with caplog.at_level(logging.WARNING), connect(db, consolidate_every="20ms"):
        eventually(lambda: len(calls) > 6)
        assert store.status().error == "OSError: no model"
        encoder.before = lambda _: None
        eventually(lambda: store.status().pending == 0 and store.status().error is None)
    assert caplog.messages == ["consolidation failed and will be retried: OSError: no model"]


def test_a_caller_learns_that_the_holders_pass_failed(db, store, encoder):
    with connect(db, consolidate_every="1d"):
        eventually(lambda: store.status().last_pass_at)
        encoder.before = lambda _: 1 / 0
        store.observe("note", agent="a")
        with pytest.raises(accord.ConsolidationFailed, match="ZeroDivisionError"):
            store.consolidate()
