"""Reads take no lock that writers need. Each test holds that lock in a transaction, or probes it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from accord.projections.loader import RowCache
from tests.helpers import connect, texts

pytestmark = pytest.mark.usefixtures("judge")

READS = {
    "recall": lambda store, id: texts(store.recall("pool size", k=1)) == ["pool size is 2"],
    "entity": lambda store, id: store.entity("pool").memories,
    "memories": lambda store, id: len(list(store.memories())) == 4,
    "explain": lambda store, id: store.explain(id).memory.status == "superseded",
    "conflicts": lambda store, id: store.conflicts() == [],
    "agents": lambda store, id: {each.name: each.observations for each in store.agents()} == {"a": 3, "b": 2},
    "status": lambda store, id: (store.status().observations, store.status().pending) == (5, 2),
    "records": lambda store, id: store.records.get("ticket").version == 1,
    "events": lambda store, id: list(store.events()),
}


@contextmanager
def writers_lock(log):
    """Yields a pool for work that must finish while the lock is held."""
    with ThreadPoolExecutor(1) as pool, log.database.write() as connection:
        log.lock(connection)
        yield pool


@pytest.fixture
def first_id(store):
    """Every kind of write has been made, and the last ones have been read by nobody."""
    first, *_ = store.observe_many({"text": f"pool size is {size}", "agent": "a"} for size in (1, 2))
    store.consolidate()
    store.recall("pool size")
    store.forget(store.observe("a secret", agent="c").id, agent="c")
    store.merge([store.observe(text, agent="b").id for text in ("sky", "blue")], agent="b")
    store.observe("rain", agent="a")
    store.records.create("ticket", {"open": True}, agent="a")
    return first.id


@pytest.mark.parametrize("process", ["warm", "new"])
def test_every_read_answers_while_a_writer_holds_the_lock(db, log, store, first_id, process):
    with connect(db) as new, writers_lock(log) as pool:
        reader = store if process == "warm" else new
        for name, read in READS.items():
            assert pool.submit(read, reader, first_id).result(timeout=20), name


def test_a_reader_that_finishes_a_rebuild_loads_outside_the_lock(db, log, store, first_id, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("accord.projections.projector.Projector.catch_up", lambda _: None)
        store.rebuild()
    advance, written = RowCache.advance, []

    def while_another_writes(*arguments):
        written.append(pool.submit(store.observe, "hail", agent="a").result(timeout=20))
        advance(*arguments)

    monkeypatch.setattr(RowCache, "advance", while_another_writes)
    with ThreadPoolExecutor(1) as pool, connect(db) as reader:
        assert READS["recall"](reader, first_id)
    assert written
