import json
import pickle
from datetime import timedelta

import pytest

import accord
from tests.helpers import python
from tests.records.helpers import edit, refused

INCREMENTS = """
import sys, accord
with accord.connect(sys.argv[1]) as store:
    for _ in range(500):
        store.records.update("counter", lambda r: {"n": r.fields["n"] + 1}, agent=sys.argv[2], replans=10**6)
"""


def test_a_coupled_write_conflicts_and_names_what_the_person_changed(records, ticket):
    records.couple("ticket/*", ["status", "priority"], agent="admin")
    assert (ticket.version, ticket.fields) == (7, {"status": "open", "priority": "P3"})
    edit(records, ticket.name, {"priority": "P1", "note": "Customer is down"})

    conflict = refused(records.patch, ticket.name, {"status": "resolved"}, version=7, agent="bot")

    assert conflict.changed == {"priority": "P1", "note": "Customer is down"}
    assert conflict.changed_by == {"priority": "person", "note": "person"}
    assert (conflict.version, conflict.clashing) == (8, ["status"])
    for part in ("nothing was written", "'person' set 'priority' to \"P1\"", "'note'", "write on version 8"):
        assert part in str(conflict)
    assert records.get(ticket.name).fields["status"] == "open"


def test_uncoupled_all_three_changes_survive(records, ticket):
    records.couple("invoice/*", ["status", "priority"], agent="admin")
    edit(records, ticket.name, {"priority": "P1", "note": "Customer is down"})
    written = records.patch(ticket.name, {"status": "resolved"}, version=7, agent="bot")
    assert written.fields == {"status": "resolved", "priority": "P1", "note": "Customer is down"}
    assert (written.version, written) == (9, records.get(ticket.name))


def test_eight_processes_lose_none_of_four_thousand_increments(db, store, records):
    records.create("counter", {"n": 0}, agent="setup")
    workers = [python(INCREMENTS, db, f"worker-{number}") for number in range(8)]
    assert [worker.wait() for worker in workers] == [0] * 8
    counter = records.get("counter")
    assert (counter.fields, counter.version) == ({"n": 4000}, 4001)


def test_two_writers_who_each_set_five_to_six_conflict(records):
    records.create("counter", {"n": 5}, agent="a")
    records.patch("counter", {"n": 6}, version=1, agent="a")
    assert refused(records.patch, "counter", {"n": 6}, version=1, agent="b").changed == {"n": 6}


def test_a_field_that_changed_and_changed_back_counts(records, ticket):
    edit(records, ticket.name, {"priority": "P1"})
    edit(records, ticket.name, {"priority": "P3"})
    conflict = refused(records.patch, ticket.name, {"priority": "P4"}, version=7, agent="bot")
    assert conflict.changed == {"priority": "P3"}


def test_a_removed_field_counts_and_is_told_from_a_null(records, ticket):
    edit(records, ticket.name, {"status": None}, remove=["priority"])
    conflict = refused(records.patch, ticket.name, {"priority": "P4"}, version=7, agent="bot")
    assert (conflict.changed, conflict.removed) == ({"priority": None, "status": None}, ["priority"])


@pytest.mark.parametrize(("before", "after"), [(1, True), (1, 1.0), ({"a": [1]}, {"a": [1, 2]})])
def test_any_difference_in_a_value_is_a_change(records, before, after):
    records.create("r", {"x": before}, agent="a")
    records.replace("r", {"x": after}, version=1, agent="a")
    conflict = refused(records.patch, "r", {"x": 0}, version=1, agent="b")
    assert json.dumps(conflict.changed) == json.dumps({"x": after})


@pytest.mark.parametrize("version", [6, 8])
def test_replace_and_delete_need_exactly_the_current_version(records, ticket, version):
    assert refused(records.replace, ticket.name, {}, version=version, agent="bot").version == 7
    assert refused(records.delete, ticket.name, version=version, agent="bot").version == 7
    assert records.get(ticket.name) == ticket


def test_a_patch_on_a_version_that_never_was_conflicts(records, ticket):
    assert refused(records.patch, ticket.name, {"new": 1}, version=8, agent="bot").changed == ticket.fields


def test_create_does_not_overwrite(records, ticket):
    conflict = refused(records.create, ticket.name, {}, agent="bot")
    assert (conflict.version, conflict.changed) == (7, ticket.fields)


def test_versions_keep_rising_across_delete_and_create(records, ticket):
    assert records.delete(ticket.name, version=7, agent="person").version == 8
    assert refused(records.patch, ticket.name, {"new": 1}, version=7, agent="bot").deleted
    with pytest.raises(accord.NotFound):
        records.get(ticket.name)
    with pytest.raises(accord.NotFound):
        records.replace(ticket.name, {}, version=8, agent="bot")
    assert records.create(ticket.name, {"title": "Another matter"}, agent="person").version == 9
    # Its fields are disjoint, but it was meant for the record that was deleted.
    assert refused(records.patch, ticket.name, {"new": 1}, version=7, agent="bot").version == 9


def test_history_and_old_versions(records, ticket):
    records.delete(ticket.name, version=7, agent="person")
    history = records.history(ticket.name)
    assert [(each.version, each.deleted) for each in history] == [(n, n == 8) for n in range(1, 9)]
    assert history[6] == records.get(ticket.name, version=7) == ticket
    assert records.history(ticket.name, after=2, limit=3) == history[2:5]
    for missing in (lambda: records.history("other"), lambda: records.get(ticket.name, version=9)):
        with pytest.raises(accord.NotFound):
            missing()


def test_listing_takes_a_prefix_literally_and_pages_by_name(records):
    names = ["a", "a%b", "a/1", "a/2", "a/Z", "a/é", "a/\U0010ffffx", "a0", "a_b", "A/1"]
    for name in [*names, "a/gone"]:
        records.create(name, {}, agent="a")
    records.delete("a/gone", version=1, agent="a")
    for prefix in ("", "a", "a/", "a%", "a_", "b"):
        assert [r.name for r in records.list(prefix)] == sorted(n for n in names if n.startswith(prefix))
    assert [r.name for r in records.list("a/", after="a/1", limit=2)] == ["a/2", "a/Z"]
    assert [r.name for r in records.list("a/", after="A", limit=1)] == ["a/1"]


def test_nothing_crosses_a_namespace(db, records, ticket):
    records.couple("*", ["a", "b"], agent="admin")
    records.lease(ticket.name, agent="bot")
    with accord.connect(db, namespace="other") as other:
        assert (other.records.list(), other.records.rules()) == ([], [])
        assert other.records.create(ticket.name, {}, agent="a").version == 1


def test_a_write_retried_after_a_lost_acknowledgement_applies_once(records):
    records.merge_rule("r", "n", "add", agent="admin")
    writes = [
        lambda: records.create("r", {"n": 0}, agent="a", key="1"),
        lambda: records.patch("r", {"n": 1}, version=1, agent="a", key="2"),
        lambda: records.update("r", lambda r: {"n": r.fields["n"] + 1}, agent="a", key="3"),
        lambda: records.replace("r", {"n": 9}, version=3, agent="a", key="4"),
    ]
    first = [write() for write in writes]
    records.lease("r", agent="someone else")
    assert [write() for write in writes] == first == records.history("r")
    assert [each.fields["n"] for each in first] == [0, 1, 2, 9]


def test_a_key_cannot_stand_for_two_writes(store, records):
    records.create("r", {"n": 0}, agent="a", key="k")
    store.observe("note", agent="a", key="note")
    for name, fields, key in [("r", {"n": 1}, "k"), ("s", {"n": 0}, "k"), ("s", {}, "note")]:
        with pytest.raises(accord.KeyReused):
            records.create(name, fields, agent="a", key=key)


def test_a_conflict_survives_pickling_and_json(records, ticket):
    conflict = refused(records.patch, ticket.name, {"status": "x"}, version=1, agent="bot")
    through_json = accord.Conflict.from_dict(json.loads(json.dumps(conflict.to_dict())))
    for copy in (pickle.loads(pickle.dumps(conflict)), through_json):
        assert (type(copy), vars(copy), str(copy)) == (accord.Conflict, vars(conflict), str(conflict))


def test_the_longest_names_fit_on_both_databases(db):
    name = "".join(chr(0x20000 + 97 * n) for n in range(256))
    with accord.connect(db, namespace=name) as store, store.records.lease(name, agent=name) as lease:
        store.records.couple(name, [name, "x"], agent=name)
        assert store.records.create(name, {name: 1}, agent=name, lease=lease).fields == {name: 1}


def test_bad_input_is_refused_in_one_line_and_writes_nothing(store, records, ticket):
    name, good = ticket.name, {"agent": "a", "version": 7}
    edit(records, name, {"half": "x" * 200_000})
    head = store.status().position
    cases = [
        ("version is required", lambda: records.patch(name, {"a": 1}, agent="a")),
        ("version is required", lambda: records.replace(name, {}, agent="a", version=None)),
        ("version", lambda: records.delete(name, agent="a", version=True)),
        ("takes no version", lambda: records.create("new", {}, **good)),
        ("takes no version", lambda: records.update(name, dict, **good)),
        ("agent is required", lambda: records.create("new", {})),
        ("fields is required", lambda: records.replace(name, None, **good)),
        ("'merged_on' is not a known name", lambda: records.patch(name, {"a": 1}, merged_on={}, **good)),
        ("empty", lambda: records.patch(name, {}, **good)),
        ("both set and removed", lambda: records.patch(name, {"a": 1}, remove=["a"], **good)),
        ("remove", lambda: records.patch(name, remove="status", **good)),
        ("NaN", lambda: records.patch(name, {"a": [float("nan")]}, **good)),
        ("NUL", lambda: records.list("\0")),
        ("name that is empty", lambda: records.create("new", {"\n": 1}, agent="a")),
        ("larger than 262,144", lambda: records.patch(name, {"other half": "x" * 200_000}, **good)),
        ("future", lambda: records.patch(name, {"a": 1}, observed_at=ticket.read_at + timedelta(1), **good)),
        ("two different", lambda: records.couple("*", ["a", "a"], agent="a")),
        ("fields", lambda: records.couple("*", "ab", agent="a")),
        ("'append', 'add' or 'latest'", lambda: records.merge_rule("*", "a", "sum", agent="a")),
        ("ttl", lambda: records.lease(name, ttl=0, agent="a")),
        ("plan must be a function", lambda: records.update(name, None, agent="a")),
        ("returned list", lambda: records.update(name, lambda record: [1], agent="a")),
        ("returned None", lambda: records.update(name, lambda record: record.fields.update(a=1), agent="a")),
    ]
    for message, call in cases:
        with pytest.raises(accord.InvalidInput, match=message) as caught:
            call()
        assert "\n" not in str(caught.value)
    assert store.status().position == head
