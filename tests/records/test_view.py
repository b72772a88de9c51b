from contextlib import closing, suppress

import pytest
from sqlalchemy import event

import accord
from accord.memory.db.database import Database
from accord.memory.events import Draft
from accord.memory.log import Log
from accord.memory.records.tables import record_fields
from accord.projections import projector
from accord.projections.views.records import RECORDS
from tests.records.helpers import edit, refused


def rows(log):
    with log.database.read() as connection:
        return {table.name: set(connection.execute(table.select())) for table in RECORDS.tables}


@pytest.fixture
def lived(store, records, ticket):
    """Every type of event about the ticket, among observations and another record."""
    records.couple("ticket/*", ["status", "priority"], agent="admin")
    records.merge_rule("*", "n", "add", agent="admin")
    records.merge_rule("*", "n", "add", agent="admin", drop=True)
    records.create("other", {"n": 1}, agent="a")
    for number in range(2):
        store.observe("note", agent="a")
        with suppress(accord.Conflict):
            records.update(
                ticket.name,
                lambda r, n=number: edit(records, r.name, {"priority": n}) and {"status": "resolved"},
                agent="bot",
                replans=0,
            )
    store.resolve(store.conflicts()[0].id, agent="person")
    return records.get(ticket.name)


@pytest.mark.parametrize("page", [1, 3, 2000])
def test_a_rebuild_gives_the_same_rows(log, store, lived, monkeypatch, page):
    live = rows(log)
    assert [name for name in live if not live[name]] == ["accord_record_floors"]
    for module in (projector, accord.memory.log):
        monkeypatch.setattr(module, "PAGE", page)
    store.rebuild()
    assert rows(log) == live


def test_verify_covers_the_records(log, store, lived):
    assert store.verify()
    with log.database.write() as connection:
        connection.execute(record_fields.update().values(version=1))
    assert store.verify().problems == ["accord_record_fields differs from a replay of the log; rebuild it"]


@pytest.mark.parametrize("first", ["reader", "writer"])
def test_nobody_sees_a_half_rebuilt_record(log, records, lived, monkeypatch, first):
    rebuilding = projector.Projector(log, RECORDS)
    monkeypatch.setattr(rebuilding, "catch_up", lambda: None)
    for module in (projector, accord.memory.log):
        monkeypatch.setattr(module, "PAGE", 3)
    rebuilding.rebuild()
    with log.database.write() as connection:
        assert rebuilding._step(connection)
    if first == "reader":
        assert records.get(lived.name) == lived
    assert refused(records.patch, lived.name, {"status": "x"}, version=7, agent="a").version == lived.version


def test_the_raw_log_alone_restores_the_records(store, lived, tmp_path):
    with closing(Database(str(tmp_path / "copy.db"))) as database, database.write() as connection:
        drafts = [Draft(e.type, e.agent, e.payload, e.observed_at) for e in store.events()]
        Log(database, "default").append(connection, drafts)
    with accord.connect(tmp_path / "copy.db") as copy:
        assert refused(copy.records.create, lived.name, {}, agent="a").changed == lived.fields
        assert (copy.records.rules(), len(copy.conflicts())) == (store.records.rules(), 1)


def test_a_forgotten_record_leaves_no_trace_and_its_versions_are_not_used_again(log, store, records, lived):
    store.forget(record=lived.name, agent="person")
    assert ([record.name for record in records.list()], store.conflicts()) == (["other"], [])
    left = repr((rows(log), list(store.events())))
    assert lived.name not in left
    assert "resolved" not in left
    assert records.create(lived.name, {}, agent="a").version > lived.version
    refused(records.patch, lived.name, {"status": "resolved"}, version=1, agent="bot")
    assert store.verify()


def test_a_write_does_no_more_work_in_a_long_log(tmp_path):
    """Counts SQLite's own steps, which a scan would multiply."""
    with accord.connect(tmp_path / "store.db") as store:
        records, steps = store.records, []
        database = store._log.database
        database.disconnect()

        @event.listens_for(database.backend.engine, "connect")
        def count(raw, _):
            raw.set_progress_handler(lambda: steps.append(1), 1)

        def work():
            before = len(steps)
            version = records.get("r").version
            records.patch("r", {"a": version}, version=version, agent="a", key=str(version))
            records.patch("r", {"b": version}, version=version, agent="a")
            refused(records.patch, "r", {"b": 0}, version=version, agent="a")
            return len(steps) - before

        records.create("r", {}, agent="a")
        short = work()
        for number in range(100):
            edit(records, "r", {f"f{number}": 1}, remove=[f"f{number - 1}"])
        store.observe_many({"text": "note", "agent": "a"} for _ in range(1000))
        assert 0 < work() < 1.1 * short
