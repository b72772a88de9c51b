"""The whole job with the real models."""

from tests.helpers import at, memory, statuses, texts


def test_two_notes_that_share_a_fact_both_keep_their_own(store):
    store.observe("current capacity: 100 connections, peak observed: 95", agent="A")
    store.observe("current capacity: 100 connections, connection timeout: 30s", agent="B")
    store.consolidate()
    recalled = " ".join(texts(store.recall("connection capacity")))
    assert "peak observed: 95" in recalled
    assert "timeout: 30s" in recalled
    assert [status for _, status in statuses(store)] == ["current", "current"]


def test_paraphrases_merge_and_agreement_raises_confidence(store):
    store.observe("The build server is located in Dublin.", agent="a")
    store.consolidate()
    (alone,) = store.memories()
    store.observe("The build server is in Dublin.", agent="b")
    store.consolidate()
    (agreed,) = store.recall("where is the build server?")
    assert (agreed.id, agreed.agents) == (alone.id, ["a", "b"])
    assert agreed.confidence > alone.confidence


def test_a_later_value_supersedes_and_one_at_the_same_time_disputes(store):
    store.observe("Cache port is 6379", agent="a", observed_at=at(days=0))
    store.observe("Cache port is 6380", agent="b", observed_at=at(days=1))
    store.consolidate()
    (hit,) = store.recall("cache port 6379")
    assert (hit.text, hit.status, texts(hit.rivals)) == (
        "Cache port is 6380",
        "current",
        ["Cache port is 6379"],
    )
    assert texts(memory(store, "Cache port is 6379").rivals) == ["Cache port is 6380"]

    store.observe("Cache port is 6381", agent="c", observed_at=at(days=1, minutes=5))
    store.consolidate()
    assert [(hit.text, hit.status) for hit in store.recall("cache port")] == [
        ("Cache port is 6381", "disputed"),
        ("Cache port is 6380", "disputed"),
    ]


def test_long_notes_with_one_beginning_are_not_merged(store):
    beginning = "The nightly job copied every table and checked each row count against the source. " * 60
    store.observe(beginning + "The owner is the data team.", agent="a", observed_at=at(days=0))
    store.observe(beginning + "The logs are in cold storage.", agent="a", observed_at=at(days=1))
    store.consolidate()
    assert len(store.recall("nightly job")) == 2
