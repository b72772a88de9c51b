import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

import accord
from accord.memory.db.migrations import VERSION_TABLE
from accord.memory.db.schema import metadata
from accord.memory.events import SCHEMA_VERSIONS, Draft


def test_the_migrations_build_the_declared_tables(log):
    with log.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_a_store_from_a_newer_version_is_refused(db, log):
    with log.database.write() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(accord.IncompatibleStore, match=r"newer version of Accord.*upgrade"):
        accord.connect(db)


@pytest.mark.parametrize("type", ["observed", "consolidated", "invented_later"])
def test_readers_stop_at_an_event_from_a_newer_version(log, store, judge, type):
    store.observe("note", agent="a")
    with pytest.MonkeyPatch.context() as newer, log.database.write() as connection:
        newer.setitem(SCHEMA_VERSIONS, type, 99)
        log.append(connection, [Draft(type, "a", {"text": "note"})])
    for call in (store.consolidate, store.rebuild, lambda: store.recall("note")):
        with pytest.raises(accord.IncompatibleStore, match=f"event 2 .{type}, schema 99"):
            call()
    assert not store.verify()


def test_a_new_file_is_private_whatever_its_name(tmp_path):
    path = tmp_path / "100% #1?.db"
    with accord.connect(path) as store:
        store.observe("note", agent="a")
        assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}
    assert list(tmp_path.iterdir()) == [path]


def test_a_store_that_must_exist_is_not_created(db):
    for _ in range(2):
        with pytest.raises(accord.NotFound, match="there is no store"):
            accord.connect(db, create=False)
