"""Recall through the public interface, with the real embedding model."""

import pytest

from tests.fakes import SlotJudge
from tests.helpers import connect, texts

NOTES = [
    "The connection pool holds 100 connections.",
    "Invoices are sent on the first Monday of the month.",
    "Job ZX-4471 failed with a checksum mismatch.",
    "The office dog is called Biscuit.",
]


def observe(store, notes, **fields):
    return store.observe_many({"text": text, "agent": "a", **fields} for text in notes)


def test_an_empty_store_recalls_nothing(store):
    assert store.recall("anything") == []


def test_notes_are_found_by_meaning_and_by_keyword_before_any_pass(store):
    observe(store, NOTES)
    assert store.recall("when do we bill customers?")[0].text == NOTES[1]
    hit = store.recall("ZX-4471")[0]
    assert (hit.text, hit.status, hit.agents, hit.rivals) == (NOTES[2], "pending", ["a"], [])
    assert 0 < hit.confidence < 1


def test_what_another_process_wrote_is_recalled_at_once(db, store):
    observe(store, NOTES[:1])
    store.recall("pool")
    with connect(db) as other:
        observe(other, NOTES[3:])
    assert store.recall("what is our pet's name?")[0].text == NOTES[3]


def test_exact_repeats_are_one_hit_before_and_after_a_pass(store, judge):
    first = store.observe("The VPN needs MFA.", agent="a", tags=["network"])
    second = store.observe("the VPN needs MFA", agent="b", tags=["security"])
    (hit,) = store.recall("VPN")
    assert (hit.status, hit.observation_ids, hit.agents) == ("pending", [first.id, second.id], ["a", "b"])

    store.consolidate()
    store.consolidate()
    for tag in ("network", "security"):
        (hit,) = store.recall("VPN", tags=[tag])
        assert (hit.status, hit.observation_ids) == ("current", [first.id, second.id])

    third = store.observe("The VPN needs MFA!", agent="c")
    (hit,) = store.recall("VPN")
    assert (hit.status, hit.observation_ids) == ("current", [first.id, second.id, third.id])


def test_a_thousand_repeats_crowd_out_nothing(store, encoder):
    observe(store, ["disk check passed"] * 1000 + ["disk check failed on the second volume"])
    assert [len(hit.observation_ids) for hit in store.recall("disk check passed", k=2)] == [1000, 1]


def test_a_large_backlog_is_searched_by_keyword_and_not_embedded(store, encoder):
    embedded = []
    encoder.before = embedded.extend
    observe(store, [f"batch item{n} finished" for n in range(3000)])
    assert store.recall("item7")[0].text == "batch item7 finished"
    assert len(embedded) <= 128


def test_a_long_text_is_found_by_its_last_sentence(store):
    long = "The weekly report lists routine maintenance and nothing else of note. " * 150
    long += "The spare key hangs behind the greenhouse door."
    observe(store, [*NOTES, long])
    assert store.recall("greenhouse")[0].text == long
    assert store.recall("where are spare keys kept?")[0].text == long


def test_a_time_filter_respects_offsets(store):
    store.observe("Deploy finished.", agent="a", observed_at="2026-03-01T01:00+09:00")
    assert texts(store.recall("deploy", since="2026-02-28", until="2026-02-28T23:59:59")) == [
        "Deploy finished."
    ]
    assert store.recall("deploy", since="2026-03-01") == []


def test_a_query_about_nothing_in_the_store_gets_nothing(store):
    observe(store, NOTES)
    assert store.recall("How do volcanoes form?") == []


def test_a_query_that_matches_an_outdated_fact_gets_the_current_one(store, judge):
    observe(store, ["primary is zurich", "primary is lagos"])
    store.consolidate()
    (hit,) = store.recall("zurich")
    assert (hit.text, texts(hit.rivals)) == ("primary is lagos", ["primary is zurich"])


def test_of_equal_matches_the_better_supported_leads_and_then_the_newer(store, judge):
    observe(store, ["red disk is full", "blue disk is full", "green disk is full"])
    store.observe("red disk is full", agent="b", observed_at="2026-01-01")
    store.consolidate()
    assert [text.split()[0] for text in texts(store.recall("disk full"))] == ["red", "green", "blue"]


def test_k_memories_come_back_from_behind_any_number_that_fail_a_filter(store, judge):
    store.observe_many(
        {"text": f"job{n} finished", "agent": "a", "metadata": {"n": n}, "confidence": 0.1 if n > 4 else 1}
        for n in range(400)
    )
    sure = min(hit.confidence for hit in store.recall("finished", where={"n": {"$lt": 5}}))
    assert sorted(texts(store.recall("finished", min_confidence=sure))) == [
        f"job{n} finished" for n in range(5)
    ]


def test_recall_follows_the_current_link_and_not_the_outdated_one(db, request):
    store = connect(db, judge=SlotJudge())
    request.addfinalizer(store.close)
    places = ["Heron Squad sits in Porto.", "Ibis Squad sits in Graz.", "Kite Squad sits in Oslo."]
    observe(store, ["The owner of ledger-db is Ibis Squad", "The owner of ledger-db is Heron Squad", *places])
    store.consolidate()
    assert texts(store.recall("In which city is the owner of ledger-db?", k=2)) == [
        "The owner of ledger-db is Heron Squad",
        places[0],
    ]


def test_recall_leaves_a_large_backlog_to_the_pass_that_is_embedding_it(db, store, encoder, judge):
    observe(store, NOTES)
    store.recall("pool")
    observe(store, [f"batch item{n} finished" for n in range(900)])
    sizes = []

    def second_batch_meets_a_recall(batch):
        sizes.append(len(batch))
        if sizes == [256, 256]:
            assert store.recall("item899")[0].text == "batch item899 finished"
            raise KeyboardInterrupt

    encoder.before = second_batch_meets_a_recall
    with connect(db) as other, pytest.raises(KeyboardInterrupt):
        other.consolidate()
    assert sum(sizes) == 512
