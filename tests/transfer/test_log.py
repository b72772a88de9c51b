import io
import random

import pytest

import accord
from accord.memory.log import PAGE
from tests.helpers import connect
from tests.histories import live_a_history

pytestmark = pytest.mark.usefixtures("judge")


def exported(store):
    store.export(file := io.BytesIO())
    return file.getvalue()


def state(store):
    return list(store.events()), list(store.memories()), store.agents(), store.records.get("ticket").fields


def test_a_log_moves_to_another_store_and_back_unchanged(store, tmp_path):
    with connect(tmp_path / "first.db") as first, connect(tmp_path / "third.db") as third:
        live_a_history(first, random.Random(3))
        first.records.create("ticket", {"z": 1.0, "a": [2**70, "é\u2028"]}, agent="a")
        first.forget(first.observe("secret", agent="a", key="k").id, agent="a")
        first.export(tmp_path / "log.jsonl")

        assert store.import_file(tmp_path / "log.jsonl").added == first.status().position
        third.import_file(io.BytesIO(exported(store)))

        assert state(first) == state(store) == state(third)
        assert exported(third) == (tmp_path / "log.jsonl").read_bytes()
        for copy in (first, store):
            copy.consolidate()
        assert [hit.id for hit in store.recall("pool size")] == [hit.id for hit in first.recall("pool size")]
    assert store.verify()
    store.observe("secret", agent="a", key="k")
    assert b"secret" not in exported(store)


def test_importing_again_adds_only_what_is_new_and_revives_nothing(db, store):
    with connect(db, namespace="source") as source:
        seen = source.observe("secret", agent="a")
        old = exported(source)
        store.import_file(io.BytesIO(old))
        source.forget(seen.id, agent="a")
        result = store.import_file(io.BytesIO(exported(source)))
    assert (result.added, result.skipped) == (1, 1)
    assert store.import_file(io.BytesIO(old)).added == 0
    assert b"secret" not in exported(store)


def test_an_export_holds_together_while_others_write_and_forget(db, store):
    seen = store.observe_many({"text": f"secret {n}", "agent": "a"} for n in range(PAGE + 5))

    class Busy(io.BytesIO):
        def write(self, line):
            if not self.tell():
                store.forget(seen[0].id, agent="a")
                store.forget(seen[-1].id, agent="a")
                store.observe("late", agent="a")
            return super().write(line)

    store.export(file := Busy())
    with connect(db, namespace="copy") as copy:
        copy.import_file(file)
        assert list(copy.events()) == list(store.events())
        assert copy.verify()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-1], "stops at event 2"),
        (lambda lines: [lines[0], lines[2]], "line 2: expected event 2"),
        (lambda lines: [*lines[:2], lines[2][:30]], "line 3 is not JSON"),
        (
            lambda lines: [line.replace(b"note 1", b"\\u0000") for line in lines],
            "line 2: text contains a NUL",
        ),
        (lambda lines: [line.replace(b'version":1', b'version":9') for line in lines], "newer version"),
    ],
)
def test_a_damaged_export_is_refused_whole(db, store, damage, message):
    store.observe_many({"text": f"note {n}", "agent": "a"} for n in range(3))
    with connect(db, namespace="copy") as copy:
        with pytest.raises(accord.AccordError, match=message):
            copy.import_file(io.BytesIO(b"".join(damage(exported(store).splitlines(keepends=True)))))
        assert list(copy.events()) == []


def test_a_log_is_not_mixed_into_another(db, store):
    store.observe("one", agent="a")
    with connect(db, namespace="other") as other:
        other.observe("two", agent="a")
        with pytest.raises(accord.InvalidInput, match="empty store or namespace"):
            other.import_file(io.BytesIO(exported(store)))


def test_an_export_replaces_no_file(store, tmp_path):
    (path := tmp_path / "taken").write_text("mine")
    with pytest.raises(accord.InvalidInput, match="exists"):
        store.export(path)
    assert path.read_text() == "mine"
