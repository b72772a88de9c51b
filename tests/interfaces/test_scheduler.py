"""The server's schedule, over many namespaces."""

import threading
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest

from accord.consolidator import scheduler
from accord.memory.db.database import Database
from accord.namespaces import Namespaces
from tests.helpers import connect, eventually, texts
from tests.interfaces.serving import Site, running

OFTEN = timedelta(milliseconds=30)


@pytest.fixture
def node(db, default_models):
    with ExitStack() as stack:

        def start():
            namespaces = Namespaces(stack.enter_context(closing(Database(db))))
            stack.callback(namespaces.stop)
            namespaces.consolidate_every(OFTEN)
            return namespaces

        yield start


def test_two_nodes_judge_every_namespace_once_and_keep_few_leases(node, monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_LEASES", 1)
    nodes = node(), node()
    stores = [nodes[number % 2][f"team {number}"] for number in range(10)]
    for store in stores:
        store.observe_many({"text": "sky is blue", "agent": agent} for agent in ("ann", "bob"))
    eventually(lambda: not any(store.status().pending for store in stores))
    assert {sum(e.type == "consolidated" for e in store.events()) for store in stores} == {2}
    eventually(lambda: sum(bool(store.status().consolidator) for store in stores) <= 2 * scheduler.WORKERS)
    monkeypatch.setattr(scheduler, "KEEP_SECONDS", 0)
    eventually(lambda: not any(store.status().consolidator for store in stores))


def test_a_node_answers_whoever_waits_on_its_lease(node, db):
    held = node()["default"]
    held.observe("sky is blue", agent="ann")
    eventually(lambda: held.status().last_pass_at)
    with connect(db) as other:
        before = other.status().last_pass_at
        other.consolidate()
        assert other.status().last_pass_at > before
        assert other.status().consolidator


def test_a_node_that_finds_no_work_makes_no_judge(node, db, monkeypatch, judge):
    with connect(db, namespace="done") as store:
        store.observe("sky is blue", agent="ann")
        store.consolidate()
        eventually(lambda: store.consolidate() and _began(store) > list(store.events())[-1].recorded_at)
    made = []
    monkeypatch.setattr("accord.consolidator.judge.Judge", lambda: made.append(1) or judge)
    busy = node()["later"]
    busy.observe("sky is blue", agent="ann")
    eventually(lambda: not busy.status().pending)
    assert len(made) == 1


def _began(store):
    status = store.status()
    return status.last_pass_at - timedelta(seconds=status.last_pass_seconds)


def test_a_failed_pass_is_reported_and_tried_again(node, encoder, monkeypatch, caplog):
    monkeypatch.setattr(scheduler, "RETRY_SECONDS", 0)
    encoder.before = lambda texts: 1 / 0
    store = node()["default"]
    store.observe("sky is blue", agent="ann")
    eventually(lambda: "ZeroDivisionError" in caplog.text)
    encoder.before = lambda texts: None
    eventually(lambda: not store.status().pending)


def test_requests_are_answered_in_the_middle_of_a_pass(tmp_path, judge, default_models):
    judging, answered = threading.Event(), threading.Event()
    judge.before = lambda pairs: (judging.set(), answered.wait())
    with running(tmp_path / "store.db", OFTEN) as server, (site := Site(server, "default")).stack:
        store = site.connect("ann")
        store.observe_many({"text": f"pool size is {size}", "agent": "ann"} for size in (1, 2))
        judging.wait()
        try:
            store.observe("sky is blue", agent="ann")
            assert texts(store.recall("sky", k=1)) == ["sky is blue"]
        finally:
            answered.set()
        eventually(lambda: not store.status().pending)
