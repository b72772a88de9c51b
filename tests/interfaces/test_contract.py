"""What holds for a store holds for a remote one."""

import io
import math
from datetime import datetime, timedelta

import pytest

import accord
from accord.wire.operations import OPERATIONS
from tests.helpers import at, texts


@pytest.fixture(params=["local", "remote"])
def as_(request, site):
    """The store, as an agent has it."""
    return (
        (lambda agent: site.local)
        if request.param == "local"
        else lambda agent: site.connect(agent, "operator")
    )


def test_an_observation_comes_back_whole(as_):
    store = as_("ann")
    first = store.observe("a source", agent="ann")
    fields = {
        "session": "run 1",
        "observed_at": at(hours=1, microseconds=7),
        "expires_at": at(days=9000),
        "claim": accord.Claim("pool", "size", 1.0, many=True),
        "tags": ["a/b", "日本"],
        "metadata": {"big": 2**100, "none": None, "flag": True, "deep": {"list": [1.5, "x"]}},
        "confidence": 0.0,
        "derived_from": [first.id],
    }
    seen = store.observe("pool size is 1\n\x1b[31m", agent="ann", key="k", **fields)
    assert {name: getattr(seen, name) for name in fields} == fields
    assert type(seen.claim.value) is float
    assert store.observe(seen.text, agent="ann", key="k", **fields) == seen
    assert [event.payload["text"] for event in store.events(1)] == [seen.text]


def test_an_older_judges_decisions_are_reported_and_replaced(as_, site, judge):
    store = as_("ann")
    site.dispute_by_an_older_judge(judge)
    assert (store.consolidate().observations, store.status().older_judges) == (0, ["0"])
    assert (store.consolidate(rejudge=True).observations, store.status().older_judges) == (2, [])


def test_a_dispute_is_found_explained_and_settled(as_, site):
    ann, bob = as_("ann"), as_("bob")
    ann.observe_many(
        {"text": text, "agent": "ann"} for text in ("db-01 size is 100", "db-01 size equals 100")
    )
    wrong = bob.observe("db-01 size is 200", agent="bob")
    report = ann.consolidate()
    assert (report.observations, report.merged, report.conflicts) == (3, 1, 1)
    for read in (
        lambda store: store.conflicts(),
        lambda store: store.explain(wrong.id),
        lambda store: store.entity("db-01"),
        lambda store: store.agents(),
        lambda store: store.status(),
        lambda store: list(store.memories("disputed")),
        lambda store: texts(store.recall("db-01 size", agent="bob", status=["disputed"], max_tokens=500)),
    ):
        assert read(ann)
        assert read(ann) == read(site.local)
    assert ann.resolve(wrong.id, agent="ann").status == "current"
    assert texts(bob.recall("db-01 size")) == [wrong.text]


def test_corrections_and_maintenance_take_effect(as_):
    store = as_("ann")
    one, other = (store.observe(text, agent="ann") for text in ("sky is blue", "heaven is azure"))
    store.consolidate()
    merged = store.merge([one.id, other.id], agent="ann")
    assert len(store.split(merged.id, agent="ann")) == 2
    assert store.retract(one.id, agent="ann").status == "retracted"
    assert store.rate("a/b", 0.25, agent="ann") is None
    assert {a.name: a.reliability for a in store.agents() if a.pinned} == {"a/b": 0.25}
    store.rate("a/b", None, agent="ann")
    assert not any(agent.pinned for agent in store.agents())
    store.configure(dispute_window=timedelta(minutes=2), agent="ann")
    assert list(store.events())[-1].payload == {"dispute_window": 120}
    assert store.forget(other.id, agent="ann") == 1
    store.rebuild()
    assert store.verify()
    assert texts(store.memories()) == [one.text]


def test_long_listings_and_exports_are_complete(as_):
    store = as_("ann")
    lines = "".join(f'{{"text": "note {number}"}}\n' for number in range(1100))
    assert store.import_file(io.BytesIO(lines.encode()), agent="ann").added == 1100
    assert texts(store.memories()) == [f"note {number}" for number in range(1100)]
    assert [event.position for event in store.events(50)] == list(range(51, 1101))
    assert store.export(io.BytesIO()) == 1100


@pytest.mark.parametrize("name", ["tickets/42", "a//b/", "..", "a/../b", "50%2F ?#é\n", "chat/history"])
def test_a_record_keeps_any_name_through_its_life(as_, name):
    records = as_("ann").records
    created = records.create(name, {"a": 1, "b": None}, agent="ann")
    assert records.get(name) == created
    assert records.patch(name, {"c": 3}, remove=["a"], version=1, agent="ann").fields == {"b": None, "c": 3}
    records.replace(name, {}, version=2, agent="ann", read_at=created.read_at)
    assert [record.name for record in records.list(name[:1])] == [name]
    with records.lease(name, agent="ann") as lease:
        assert records.delete(name, version=3, agent="ann", lease=lease, key="k").deleted
    assert [record.version for record in records.history(name, after=1)] == [2, 3, 4]


def test_conflicts_are_merged_replanned_and_escalated(as_):
    ann, bob = as_("ann").records, as_("bob").records
    ann.merge_rule("*", "count", "add", agent="ann")
    ann.couple("*", ["x", "y"], agent="ann")
    assert len(bob.rules()) == 2
    ann.create("r", {"count": 0, "step": 0}, agent="ann")
    ann.patch("r", {"count": 1, "step": 1}, version=1, agent="ann")
    merged = bob.patch("r", {"count": 1, "step": 5}, version=1, agent="bob", merge=lambda _, b, m, c: m + c)
    assert merged.fields == {"count": 2, "step": 6}

    def plan(record):
        ann.patch("r", {"step": record.fields["step"] + 1}, version=record.version, agent="ann")
        return {"step": -1}

    with pytest.raises(accord.Conflict) as caught:
        bob.update("r", plan, agent="bob", replans=1)
    assert (caught.value.changed, caught.value.changed_by) == ({"step": 8}, {"step": "ann"})
    (escalation,) = as_("ann").conflicts()
    assert as_("ann").resolve(caught.value.escalation, agent="ann") == escalation
    assert bob.escalations() == []


def test_a_lease_keeps_others_out_until_it_is_released(as_):
    ann, bob = as_("ann").records, as_("bob").records
    lease = ann.lease("r", ttl=timedelta(hours=1), agent="ann")
    lease.renew()
    with pytest.raises(accord.LeaseHeld) as caught:
        bob.create("r", {}, agent="bob")
    assert (caught.value.holder, caught.value.expires_at) == ("ann", lease.expires_at)
    assert [ann.release("r", lease, agent="ann") for _ in range(2)] == [True, False]
    with pytest.raises(accord.LeaseLost):
        lease.renew()


NAIVE = datetime(2026, 1, 1)  # noqa: DTZ001
MISTAKES = [
    lambda s: s.observe("x"),
    lambda s: s.observe("\ud800", agent="ann"),
    lambda s: s.observe(b"x", agent="ann"),
    lambda s: s.observe("x", agent="ann", observed_at=NAIVE),
    lambda s: s.observe("x", agent="ann", metadata={"a": math.nan}),
    lambda s: s.observe("x", agent="ann", metadata={1: "a"}),
    lambda s: s.observe("x", agent="ann", colour="red"),
    lambda s: s.observe("x", agent="ann", derived_from=["m99-000000"]),
    lambda s: s.observe("other", agent="ann", key="k"),
    lambda s: s.observe_many([{"text": "x", "agent": "ann"}, {"text": "\0", "agent": "ann"}]),
    lambda s: s.observe_many("x"),
    lambda s: s.recall("x", as_of=NAIVE),
    lambda s: s.recall("x", where={"a": {"$gt": math.inf}}),
    lambda s: s.recall("x", where={"a": {"$near": 1}}),
    lambda s: s.recall("x", k=0),
    lambda s: s.memories("gone"),
    lambda s: s.events(-1),
    lambda s: s.entity(""),
    *(lambda s, id=id: s.explain(id) for id in ("", "a/b", None, 7, "m99-000000")),
    lambda s: s.retract("m99-000000", agent=""),
    *(lambda s, id=id: s.resolve(id, agent="ann") for id in ("x", "e1", "e\0", "e99-000000")),
    lambda s: s.merge(["m1-000000"], agent="ann"),
    lambda s: s.rate("bob", math.nan, agent="ann"),
    lambda s: s.configure(dispute_window="soon", agent="ann"),
    lambda s: s.forget(agent="ann"),
    lambda s: s.records.get("missing"),
    lambda s: s.records.create("r", {}, agent="ann"),
    lambda s: s.records.create("new", {"a": {1, 2}}, agent="ann"),
    lambda s: s.records.patch("r", {"a": 3}, version=1, agent="ann"),
    lambda s: s.records.replace("r", {}, version=1, agent="ann"),
    lambda s: s.records.replace("missing", {}, version=1, agent="ann"),
    lambda s: s.records.delete("r", version=9, agent="ann"),
    lambda s: s.records.lease("r", ttl=0, agent="ann"),
]


def test_each_mistake_raises_the_same_error_remotely(site):
    site.local.observe("note", agent="ann", key="k")
    site.local.records.create("r", {"a": 1}, agent="bob")
    site.local.records.patch("r", {"a": 2}, version=1, agent="bob")
    remote = site.connect("ann", "operator")

    def outcome(mistake, store):
        with pytest.raises(accord.AccordError) as caught:
            mistake(store)
        return type(caught.value), str(caught.value), vars(caught.value)

    assert [outcome(m, remote) for m in MISTAKES] == [outcome(m, site.local) for m in MISTAKES]


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_") and callable(getattr(kind, name))}


def test_every_public_method_has_a_route_and_a_remote_and_an_async_form(site, server):
    from accord.aio import AsyncRecords, AsyncStore
    from accord.memory.records.api import Records
    from accord.memory.records.requests import RecordBackend

    routes = {route.name for route in server.app.routes}
    sent = OPERATIONS.keys() - public(RecordBackend) - public(Records)
    built_on_others, local_only = {"observe_many", "export", "import_file", "close"}, {"reembed"}
    assert public(accord.Store) == sent | built_on_others | local_only
    assert sent | public(RecordBackend) <= routes
    remote = site.connect("ann")
    assert sent <= vars(type(remote)).keys()
    assert all(hasattr(remote.records.backend, name) for name in public(RecordBackend))
    assert public(AsyncStore) == public(accord.Store)
    assert public(AsyncRecords) | {"lease", "via"} == public(Records)
