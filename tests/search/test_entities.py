import json

import pytest

import accord
from accord.cli import run
from tests.helpers import connect, texts


@pytest.fixture
def billing(store, default_models):
    store.observe("billing-db owner is Ada Moss", agent="hr")
    store.observe("billing-db owner is Bo Lind", agent="hr")
    store.observe("billing-db port is 5432", agent="scanner")
    store.observe("billing-db port is 6432", agent="wiki")
    store.observe("billing-db2 and old-billing-db are gone", agent="wiki")
    store.observe("It moved today.", agent="ops", claim=("Billing-DB", "hosted on", "rack nine"))
    store.consolidate()
    store.observe("The checkout-api reads billing-db's replica", agent="tracer")
    return store


def test_an_entity_gathers_what_all_agents_now_believe(billing):
    entity = billing.entity("BILLING-DB")
    assert [(memory.agents, memory.status) for memory in entity.memories] == [
        (["tracer"], "pending"),
        (["ops"], "current"),
        (["wiki"], "disputed"),
        (["scanner"], "disputed"),
        (["hr"], "current"),
    ]
    assert texts(entity.disputes) == ["billing-db port is 6432", "billing-db port is 5432"]
    neighbours = {neighbour.name: neighbour.relations for neighbour in entity.neighbours}
    assert neighbours == {"bo lind": [], "checkout-api": [], "rack nine": ["hosted on"]}


def test_links_run_both_ways_and_end_with_their_memory(billing):
    assert [neighbour.name for neighbour in billing.entity("rack nine").neighbours] == ["billing-db"]
    assert billing.entity("Ada Moss") == accord.Entity("ada moss", [], [], [])


def test_similar_names_and_other_namespaces_stay_apart(db, store, encoder):
    store.observe_many({"text": text, "agent": "a"} for text in ("Mali borders Niger", "Malik owns billing"))
    assert texts(store.entity("Mali").memories) == ["Mali borders Niger"]
    with connect(db, namespace="other") as other:
        assert other.entity("Mali").memories == []
    with pytest.raises(accord.InvalidInput, match="name"):
        store.entity(" ")


def test_the_command_prints_an_entity(db, billing, capsys):
    assert run(["entity", "billing-db", "--db", db]) == 0
    assert "hosted on" in capsys.readouterr().out
    assert run(["entity", "billing-db", "--db", db, "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["disputes"]) == 2
