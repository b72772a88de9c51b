import accord
from accord.projections.views.vectors import VectorStore
from tests.helpers import index_of, texts


def test_a_record_is_recalled_by_its_current_content_only(store):
    store.observe("The office dog is called Biscuit.", agent="a")
    store.records.create("clusters/billing", {"region": "Frankfurt", "pool": {"size": 100}}, agent="a")
    (hit,) = store.recall("Frankfurt")
    assert (hit.record, hit.text) == (
        "clusters/billing",
        "clusters/billing: region = Frankfurt; pool.size = 100",
    )
    assert "(record, just now, by a" in accord.render([hit])

    store.records.patch("clusters/billing", {"region": "Lagos"}, version=1, agent="b")
    (hit,) = store.recall("where is the billing cluster?")
    assert ("Lagos" in hit.text, hit.agents) == (True, ["b"])
    assert [memory.record for memory in store.entity("Lagos").memories] == ["clusters/billing"]
    assert store.entity("Frankfurt").memories == []

    store.records.delete("clusters/billing", version=2, agent="b")
    assert store.recall("billing cluster") == []


def test_filters_apply_to_records(store, encoder):
    for size in (5, 15):
        store.records.create(f"pool{size}", {"size": size}, agent="a")
    assert [hit.record for hit in store.recall("pool size", where={"size": {"$gt": 10}})] == ["pool15"]
    assert store.recall("pool size", status="disputed") == store.recall("pool size", agent="b") == []


def test_a_pass_embeds_the_current_version_and_judges_no_record(log, store, judge):
    store.records.create("pool", {"note": "size is 1"}, agent="a")
    current = store.records.patch("pool", {"note": "size is 2"}, version=1, agent="a")
    seen = store.observe("pool note size is 3", agent="a")
    store.consolidate()
    with log.database.read() as connection:
        assert list(VectorStore(log, "hash").page(connection, 0, 99)) == [current.position, seen.position]
    assert judge.compared == 0
    assert sorted(texts(store.recall("pool size"))) == ["pool note size is 3", "pool: note = size is 2"]


def test_a_record_that_keeps_changing_does_not_grow_the_index(store, encoder, monkeypatch):
    monkeypatch.setattr("accord.projections.read_model._SPARE_ROWS", 3)
    store.records.create("counter", {"value": 0}, agent="a")
    for version in range(1, 20):
        store.records.patch("counter", {"value": version}, version=version, agent="a")
        assert texts(store.recall("counter value")) == [f"counter: value = {version}"]
    assert len(index_of(store).table.alive) < 8
