from datetime import timedelta

import pytest

import accord
from accord.projections.views import records as rates
from tests.records.helpers import edit, refused


def outrun(records, times):
    """A plan that a person overtakes while it thinks, the first few times."""

    def plan(record, conflict):
        plan.calls.append((record.version, conflict and conflict.changed))
        if len(plan.calls) <= times:
            edit(records, record.name, {"status": f"reopened {len(plan.calls)}"})
        return {"status": "resolved", "priority": accord.REMOVE}

    plan.calls = []
    return plan


def test_the_plan_is_asked_again_with_the_new_record_and_the_conflict(store, records, ticket):
    plan = outrun(records, 2)
    assert records.update(ticket.name, plan, agent="bot").fields == {"status": "resolved"}
    assert plan.calls == [(7, None), (8, {"status": "reopened 1"}), (9, {"status": "reopened 2"})]
    assert store.conflicts() == []


def test_a_plan_may_give_up(store, records, ticket):
    first = outrun(records, 1)
    assert records.update(ticket.name, lambda r, c=None: None if c else first(r, c), agent="bot") is None
    assert (records.get(ticket.name).fields["status"], store.conflicts()) == ("reopened 1", [])


def test_a_plan_keeps_its_own_defaults_and_may_return_the_fields_it_edited(records, ticket):
    def plan(record, owner="bot"):
        del record.fields["priority"]
        record.fields["owner"] = owner
        return record.fields

    assert records.update(ticket.name, plan, agent="bot").fields == {"status": "open", "owner": "bot"}


def test_a_record_deleted_during_the_plan_is_a_conflict(records, ticket):
    def plan(record):
        records.delete(record.name, version=record.version, agent="person")
        return {"status": "resolved"}

    assert refused(records.update, ticket.name, plan, agent="bot").deleted


def test_a_spent_budget_is_escalated_until_a_person_closes_it(store, records, ticket):
    plan, told = outrun(records, 99), []
    conflict = refused(records.update, ticket.name, plan, agent="bot", on_escalation=told.append)
    assert len(plan.calls) == 3
    assert list(store.events())[-1].type == "record_escalated"
    store.rebuild()
    (case,) = store.conflicts()
    assert (told, case.kind, case.id, case.agent) == ([case], "escalation", conflict.escalation, "bot")
    assert (case.changes, case.remove) == ({"status": "resolved"}, ["priority"])
    assert (case.changed, case.changed_by) == ({"status": "reopened 3"}, {"status": "person"})

    assert store.resolve(case.id, agent="person") == case
    assert (store.conflicts(), records.get(ticket.name).version) == ([], 10)
    with pytest.raises(accord.NotFound, match="no open escalation"):
        store.resolve(case.id, agent="person")


def test_status_reports_rates_shares_and_intervals(store, records, ticket):
    for seconds, write in ((20, {"note": "merges"}), (40, {"owner": "merges"})):
        read_at = records.get(ticket.name).read_at - timedelta(seconds=seconds)
        records.via("mcp").patch(ticket.name, write, version=6, agent="slow", read_at=read_at)
    refused(records.update, ticket.name, outrun(records, 99), agent="bot", replans=1)
    records.create("plan-7", {}, agent="person")

    found = store.status().conflict_rates
    total = found.total
    assert (total.writes, total.conflicts, total.rate) == (14, 4, 4 / 14)
    assert (total.merged, total.replanned, total.escalated) == (0.5, 0.25, 0.25)
    assert {name: rate.rate for name, rate in found.by_prefix.items()} == {"ticket/": 4 / 13, "plan-": 0}
    assert {name: rate.conflicts for name, rate in found.by_interface.items()} == {"mcp": 2, "python": 2}
    waits = found.by_agent["slow"].intervals
    assert (waits.count, total.intervals.count) == (2, 4)
    assert 20 <= waits.median < 40 <= waits.longest
    assert "'ticket/'. Give the agents separate namespaces" in found.advice


def test_health_follows_the_latest_writes(store, records, monkeypatch):
    monkeypatch.setattr(rates, "WINDOW", 101)
    records.create("r", {}, agent="a")
    refused(records.create, "r", {}, agent="a")
    seen = {}
    for writes in range(3, 104):
        records.replace("r", {}, version=writes - 2, agent="a")
        if writes in (9, 10, 100, 101, 103):
            found = store.status().conflict_rates
            seen[writes] = (found.total.health, found.total.conflicts, bool(found.advice))
    assert seen == {
        9: ("high", 1, True),
        10: ("elevated", 1, False),
        100: ("elevated", 1, False),
        101: ("healthy", 1, False),
        103: ("healthy", 0, False),
    }
