import io
import random
import re
import subprocess
from pathlib import Path

import pytest
from sqlalchemy import select

import accord
from accord.memory.db import sqlite
from accord.memory.db.schema import metadata
from accord.projections.views.tables import vectors
from tests.helpers import at, connect, index_of, statuses, texts
from tests.histories import live_a_history

pytestmark = pytest.mark.usefixtures("judge")

SECRET = {
    "text": "Zorblax password is hunter2",
    "agent": "a",
    "session": "zorblax-session",
    "claim": ("Zorblax", "password", "hunter2"),
    "tags": ["zorblax-tag"],
    "metadata": {"zorblax": "hunter2"},
    "key": "zorblax-key",
}


def everywhere(log, store):
    """All that the database, an export and, for SQLite, the files hold."""
    with log.database.read() as connection:
        rows = [connection.execute(table.select()).all() for table in metadata.tables.values()]
    store.export(exported := io.BytesIO())
    # Through another process, because closing a file here would drop this one's locks on it.
    files = [] if "://" in log.database.name else Path(log.database.name).parent.glob("store.db*")
    on_disk = subprocess.run(["cat", "/dev/null", *files], capture_output=True, check=True).stdout
    return (repr(rows).encode() + exported.getvalue() + on_disk).lower()


def test_a_forgotten_note_is_nowhere_and_a_retry_does_not_bring_it_back(db, log, store):
    store.observe("pool size is 100", agent="b")
    seen = store.observe(**SECRET)
    store.consolidate()
    with connect(db) as other:
        assert texts(other.recall("Zorblax")) == [SECRET["text"]]
        assert b"hunter2" in everywhere(log, store)

        assert store.forget(seen.id, agent="operator") == 1
        assert store.observe(**SECRET).id == seen.id

        assert other.recall("Zorblax password") == []
        assert other.entity("Zorblax").memories == []
        assert seen.position not in index_of(other)
    for step in (store.consolidate, store.rebuild):
        step()
        found = everywhere(log, store)
        assert b"zorblax" not in found
        assert b"hunter2" not in found
    with log.database.read() as connection:
        assert connection.scalars(select(vectors.c.observation)).all() == [1]
    with pytest.raises(accord.NotFound):
        store.explain(seen.id)
    (event,) = (event for event in store.events() if event.type == "forgotten")
    assert (event.agent, event.payload) == ("operator", {"observations": [seen.id], "agents": {"a": 1}})
    assert (store.forget(seen.id, agent="operator"), store.status().observations) == (0, 1)
    assert store.verify()


def test_what_it_had_superseded_is_current_again(store):
    store.observe("plan is Free", agent="a", observed_at=at())
    update = store.observe("plan is Pro", agent="a", observed_at=at(days=1))
    store.consolidate()
    store.forget(update.id, agent="a")
    (hit,) = store.recall("plan")
    assert (hit.text, hit.status, hit.rivals) == ("plan is Free", "current", [])


def test_what_was_merged_through_it_is_judged_afresh(store):
    store.observe("plan is Free", agent="z", observed_at=at())
    notes = [("plan is Pro", "a"), ("plan equals Pro", "b"), ("plan equals Pro", "c")]
    first, *_ = store.observe_many(
        {"text": text, "agent": who, "observed_at": at(days=1)} for text, who in notes
    )
    store.consolidate()
    store.forget(first.id, agent="a")
    assert statuses(store) == [("plan is Free", "superseded"), ("plan equals Pro", "current")]
    decisions = store.explain(store.recall("plan")[0].id).decisions
    assert [decision.action for decision in decisions[-3:]] == ["new", "conflict", "same"]


def test_a_memory_is_forgotten_with_what_was_retracted_from_it(store):
    first, _ = store.observe_many({"text": "plan is Pro", "agent": who} for who in "ab")
    store.consolidate()
    left = store.retract(first.id, agent="a")
    with pytest.raises(accord.NotAllowed):
        store.forget(left.id, agent="b", only_own=True)
    assert store.forget(left.id, agent="operator") == 2


def test_an_agents_observations_can_be_forgotten(store):
    store.observe_many({"text": f"{who}{n} is set", "agent": who} for who in "ab" for n in range(2))
    assert store.forget(observed_by="a", agent="operator") == 2
    store.consolidate()
    assert (texts(store.memories()), store.status().pending) == (["b0 is set", "b1 is set"], 0)


def test_a_record_is_forgotten_with_its_history_conflicts_and_lease(log, store):
    store.records.create("kept", {"n": 1}, agent="a")
    store.records.create("zorblax", {"zorblax-field": "hunter2"}, agent="a", key="k")
    store.records.patch("zorblax", {"zorblax-field": "hunter3"}, version=1, agent="a")
    with pytest.raises(accord.Conflict):
        store.records.patch("zorblax", {"zorblax-field": "hunter4"}, version=1, agent="b")
    store.records.lease("zorblax", ttl=60, agent="a")

    assert store.forget(record="zorblax", agent="operator") == 3

    with pytest.raises(accord.AccordError):
        store.records.create("zorblax", {"zorblax-field": "hunter2"}, agent="a", key="k")
    assert b"zorblax" not in (found := everywhere(log, store))
    assert b"hunter" not in found
    assert store.records.get("kept").version == 1
    assert store.verify()


def test_a_namespace_is_forgotten_and_no_other(db, log, store):
    store.observe(**SECRET)
    store.records.create("zorblax", {"n": 1}, agent="a")
    store.records.couple("zorblax*", ["a", "b"], agent="a")
    store.consolidate()
    with connect(db, namespace="other") as other:
        other.observe("pool size is 100", agent="a")
        assert store.forget(everything=True, agent="operator") == 3
        assert texts(other.memories()) == ["pool size is 100"]
    assert b"zorblax" not in everywhere(log, store)
    assert (list(store.memories()), store.agents()) == ([], [])
    assert store.verify()


@pytest.mark.parametrize("stage", ["encoder", "judge"])
def test_a_note_forgotten_while_a_model_reads_it_leaves_nothing(request, log, store, stage):
    store.observe("plan is Free", agent="a")
    seen = store.observe("plan is Pro", agent="a")
    store.observe("plan is Team", agent="a")
    pending = [lambda: store.forget(seen.id, agent="a")]
    request.getfixturevalue(stage).before = lambda _: pending and pending.pop()()
    store.consolidate()
    with log.database.read() as connection:
        assert sorted(connection.scalars(select(vectors.c.observation))) == [1, 3]
    assert statuses(store) == [("plan is Free", "superseded"), ("plan is Team", "current")]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_reader_in_the_way_is_reported_and_the_call_can_be_repeated(log, store, monkeypatch):
    monkeypatch.setattr(sqlite, "SCRUB_SECONDS", 0)
    seen = store.observe(**SECRET)
    with log.database.read() as connection:
        log.head(connection)
        with pytest.raises(accord.ErasureIncomplete, match="forget again"):
            store.forget(seen.id, agent="a")
    store.forget(seen.id, agent="a")
    assert b"hunter2" not in everywhere(log, store)


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_no_old_copy_survives_in_a_file_that_is_erased_from_again_and_again(log, store):
    rng = random.Random(0)
    kept = []
    for round in range(30):
        kept += store.observe_many(
            {
                "text": f"<{round}.{n}>" + "x" * rng.choice([20, 200, 900, 5000]),
                "agent": f"{rng.randrange(40)}",
            }
            for n in range(100)
        )
        for gone in map(str, rng.sample(range(40), 3)):
            store.forget(observed_by=gone, agent="operator")
            kept = [seen for seen in kept if seen.agent != gone]
    marks = set(re.findall(rb"<\d+\.\d+>", everywhere(log, store)))
    assert marks == {seen.text.rstrip("x").encode() for seen in kept}


@pytest.mark.parametrize("seed", range(3))
def test_views_match_the_log_through_random_erasures(store, seed):
    rng = random.Random(seed)
    for _ in range(6):
        live_a_history(store, rng, steps=3)
        memory = rng.choice(list(store.memories()))
        id = rng.choice([memory.id, *memory.observation_ids])
        store.forget(id, agent="operator")
        assert not any("o" + id[1:] in left.observation_ids for left in store.memories())
    assert store.verify()


def test_forget_needs_exactly_one_target(store):
    for target in ({}, {"id": "o1-000000", "everything": True}):
        with pytest.raises(accord.InvalidInput, match="exactly one"):
            store.forget(agent="a", **target)
    with pytest.raises(accord.NotFound):
        store.forget("o1-000000", agent="a")
