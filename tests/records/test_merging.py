import pytest

import accord
from tests.helpers import at
from tests.records.helpers import edit, refused


def race(records, rule, base, theirs, mine):
    """Two patches of field x on version 1. A value of ... stands for no such field."""
    records.merge_rule("r", "x", rule, agent="admin")
    records.create("r", {} if base is ... else {"x": base}, agent="a")
    for agent, value in (("first", theirs), ("second", mine)):
        change = {"remove": ["x"]} if value is ... else {"changes": {"x": value}}
        written = records.patch("r", **change, version=1, agent=agent)
    return written.fields["x"]


@pytest.mark.parametrize(
    ("rule", "base", "theirs", "mine", "merged"),
    [
        ("append", ["a"], ["a", "b"], ["a", "b", "c"], ["a", "b", "b", "c"]),
        ("append", ..., ["b"], ["c"], ["b", "c"]),
        ("append", ["a"], [], ["a", "c"], ["c"]),
        ("append", "a. ", "a. b. ", "a. c. ", "a. b. c. "),
        ("add", 5, 6, 6, 7),
        ("add", ..., 2**70, -1, 2**70 - 1),
        ("add", 0, 0.1, 0.2, 0.3),
        ("latest", 1, 2, 3, 3),
    ],
)
def test_a_rule_keeps_both_changes(records, rule, base, theirs, mine, merged):
    assert race(records, rule, base, theirs, mine) == merged


@pytest.mark.parametrize(
    ("rule", "base", "theirs", "mine"),
    [
        ("append", ["a"], ["a", "b"], []),
        ("append", ["a"], ["a", "b"], ["z", "c"]),
        ("append", ["a"], ["a", "b"], ...),
        ("append", ["a"], ..., ["a", "c"]),
        ("append", ["a"], "a", ["a", "c"]),
        ("add", 5, "six", 6),
        ("add", False, True, True),
        ("add", 5, 6, ...),
        ("latest", 1, 2, ...),
        ("latest", 1, ..., 3),
    ],
)
def test_a_removal_or_a_value_that_the_rule_does_not_fit_conflicts(records, rule, base, theirs, mine):
    assert refused(race, records, rule, base, theirs, mine).clashing == ["x"]


def test_the_latest_observation_wins_in_any_order_of_arrival(store, records):
    records.merge_rule("sensor/*", "celsius", "latest", agent="admin")
    records.create("sensor/1", {"celsius": 0}, agent="a")

    def report(celsius, minute):
        return edit(records, "sensor/1", {"celsius": celsius}, observed_at=at(minutes=minute)).fields[
            "celsius"
        ]

    assert [report(20, 2), report(10, 1), report(20, 5), report(30, 4), report(40, 6)] == [20] * 4 + [40]
    stale = records.patch("sensor/1", {"celsius": 9, "ok": True}, version=1, agent="b", observed_at=at())
    assert (stale.fields, stale.changed) == ({"celsius": 40, "ok": True}, ["ok"])
    assert list(store.events())[-1].payload["outdated"] == {"celsius": 9}


def test_coupling_holds_against_a_merge_rule_and_a_removal(records):
    records.couple("*", ["amount", "currency"], agent="admin")
    records.merge_rule("*", "amount", "add", agent="admin")
    records.create("bill", {"amount": 10, "currency": "EUR"}, agent="a")
    edit(records, "bill", {"amount": 11})
    assert records.patch("bill", {"amount": 12}, version=1, agent="b").fields["amount"] == 13
    assert refused(records.patch, "bill", remove=["currency"], version=1, agent="b").clashing == ["currency"]
    edit(records, "bill", {"currency": "JPY"})
    assert refused(records.patch, "bill", {"amount": 14}, version=3, agent="b").changed == {"currency": "JPY"}


def test_rules_are_logged_once_and_can_be_changed_and_dropped(store, records, ticket):
    for fields in (["status", "priority"], ["priority", "status"]):
        records.couple("ticket/*", fields, agent="admin")
    assert store.status().position == 8
    for rule in ("add", "latest"):
        records.merge_rule("*", "n", rule, agent="admin")
    records.couple("ticket/*", ["status", "priority"], agent="admin", drop=True)
    assert [(rule.kind, rule.fields) for rule in records.rules()] == [("latest", ["n"])]
    with pytest.raises(accord.NotFound, match="no add rule"):
        records.merge_rule("*", "n", "add", agent="admin", drop=True)


def join(field, base, mine, theirs):
    return theirs + mine.removeprefix(base)


def test_a_merge_functions_result_is_written_conditionally(records):
    records.merge_rule("doc", "edits", "add", agent="admin")
    records.create("doc", {"text": "a", "edits": 0}, agent="a")
    edit(records, "doc", {"text": "ab", "edits": 1})
    met = []

    def interrupted(field, base, mine, theirs):
        met.append(theirs)
        if len(met) == 1:
            edit(records, "doc", {"text": "abc", "edits": 2})
        return join(field, base, mine, theirs)

    def write():
        return records.patch(
            "doc", {"text": "aZ", "edits": 1}, version=1, agent="b", merge=interrupted, key="k"
        )

    written = write()
    assert (written.fields, met) == ({"text": "abcZ", "edits": 3}, ["ab", "abc"])
    assert write() == written == records.get("doc")


def test_a_merge_function_may_decline_and_does_not_run_for_ever(records):
    records.create("doc", {"text": "a"}, agent="a")
    edit(records, "doc", {"text": "ab"})

    def outrun(field, base, mine, theirs):
        edit(records, "doc", {"text": theirs + "b"})
        return "merged"

    for merge in (lambda *_: NotImplemented, outrun):
        refused(records.patch, "doc", {"text": "aZ"}, version=1, agent="b", merge=merge)
    assert records.get("doc").fields == {"text": "abbbb"}


def test_a_merge_function_cannot_get_round_a_coupling(records, ticket):
    records.couple("*", ["status", "priority"], agent="admin")
    edit(records, ticket.name, {"status": "open!"})

    def meanwhile(*values):
        edit(records, ticket.name, {"priority": "P1"})
        return join(*values)

    conflict = refused(records.patch, ticket.name, {"status": "open?"}, version=7, agent="b", merge=meanwhile)
    assert (conflict.changed["priority"], conflict.mergeable) == ("P1", False)
