import random
from typing import get_args

import pytest
from sqlalchemy import event

import accord
from accord.memory.events import Status
from accord.projections import loader, projector
from accord.projections.projector import Checkpoint, move_checkpoint
from accord.projections.views.backlog import BACKLOG
from accord.projections.views.beliefs import BELIEFS
from accord.projections.views.tables import placements
from tests.helpers import connect
from tests.histories import live_a_history

pytestmark = pytest.mark.usefixtures("judge")


def rows(log):
    with log.database.read() as connection:
        tables = (*BELIEFS.tables, *BACKLOG.tables)
        return {table.name: set(connection.execute(table.select())) for table in tables}


@pytest.mark.parametrize("seed", range(8))
def test_rebuilt_views_equal_the_live_ones(db, log, store, judge, encoder, monkeypatch, seed):
    rng = random.Random(seed)
    live_a_history(store, rng)
    memories = list(store.memories())
    assert store.verify()
    live = rows(log)

    judge.before = encoder.before = lambda _: pytest.fail("a replay must not need a model")
    page = rng.randint(2, 30)
    for module in (projector, accord.memory.log):
        monkeypatch.setattr(module, "PAGE", page)
    store.rebuild()

    assert rows(log) == live
    with connect(db) as reopened:
        assert list(reopened.memories()) == memories


def test_verify_finds_a_damaged_view_and_rebuild_mends_it(log, store):
    store.observe_many({"text": f"slot {n} is set", "agent": "a"} for n in range(3))
    store.consolidate()
    with log.database.write() as connection:
        connection.execute(placements.update().where(placements.c.observation == 2).values(statement=1))
    assert store.verify().problems == ["accord_placements differs from a replay of the log; rebuild it"]
    store.rebuild()
    assert store.verify()
    assert len(list(store.memories())) == 3


def test_verify_finds_a_lost_payload_and_a_lost_event(log, store):
    store.observe_many({"text": "note", "agent": "a"} for _ in range(3))
    with log.database.write() as connection:
        connection.exec_driver_sql("UPDATE accord_payloads SET body = '' WHERE position = 2")
        connection.exec_driver_sql("UPDATE accord_heads SET position = 5")
    lost_payload, lost_events = store.verify().problems
    assert "from 2 on, have lost their payload" in lost_payload
    assert "events 4 to 5 are missing" in lost_events


def test_a_checkpoint_moves_only_from_where_it_was_read(log):
    with log.database.write() as connection:
        moves = [(0, 5), (0, 7), (5, 7)]
        won = [move_checkpoint(log, connection, "v", Checkpoint(old), Checkpoint(new)) for old, new in moves]
    assert won == [True, False, True]


def test_a_reader_finishes_an_interrupted_rebuild(db, store, monkeypatch):
    store.observe_many({"text": f"pool size is {n}", "agent": "a"} for n in range(3))
    store.consolidate()
    before = list(store.memories())
    with monkeypatch.context() as patch:
        patch.setattr(projector.Projector, "fold", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            store.rebuild()
    with connect(db) as other:
        assert list(other.memories()) == before


@pytest.mark.parametrize("seed", range(6))
def test_recall_answers_alike_from_the_cache_and_from_the_database(db, store, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(loader, "_LONGEST", rng.choice([6, 40, 500]))
    monkeypatch.setattr(loader, "_PAGE", 7)
    asked = {"query": "pool size, queue depth, cache port", "k": 100, "status": get_args(Status)}
    for step in range(12):
        live_a_history(store, rng, steps=1)
        store.observe(f"depth {step} is odd", agent="a")
        if step % 4 == 3:
            store.forget(rng.choice(list(store.memories())).observation_ids[0], agent="operator")
        hits = store.recall(**asked)
        with monkeypatch.context() as patch, connect(db) as other:
            patch.setattr(loader.RowCache, "rows", lambda *_: None)
            assert hits == other.recall(**asked) != []


def test_a_recall_with_nothing_new_costs_one_statement(store):
    live_a_history(store, random.Random(0))
    store.consolidate()
    store.recall("cache port", k=1)
    statements = []
    event.listen(store._log.database.backend.engine, "before_execute", lambda *sent: statements.append(sent))
    assert store.recall("pool size")
    assert len(statements) == 1
