import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from accord.consolidator import passes
from accord.memory.db.schema import leases
from accord.memory.times import EPOCH
from tests.helpers import at, connect, statuses, texts

pytestmark = pytest.mark.usefixtures("judge")


def observe(store, *notes):
    return store.observe_many({"text": text, "agent": "a"} for text in notes)


def once(action):
    """A hook that acts on its first call only."""
    pending = [action]
    return lambda _: pending and pending.pop()()


def fail_on(word):
    def hook(inputs):
        if word in str(inputs):
            raise RuntimeError("the model choked")

    return hook


def test_decisions_are_events_with_scores_and_no_text(store):
    first, second = (
        store.observe("pool size is 100", agent="a"),
        store.observe("pool size equals 100", agent="b"),
    )
    report = store.consolidate()
    decisions = [event.payload for event in store.events() if event.type == "consolidated"]
    assert (report.observations, report.merged, report.conflicts) == (2, 1, 0)
    assert [decision["memory"] for decision in decisions] == ["m" + first.id[1:]] * 2
    assert decisions[1]["observation"] == second.position
    assert decisions[1]["confidence"] > decisions[0]["confidence"]
    assert "pool" not in str(decisions)


def test_a_pass_handles_only_what_is_new(store, judge, encoder):
    observe(store, "pool size is 100", "pool size is 200")
    store.consolidate()
    head, embedded = store.status().position, []
    encoder.before, judge.compared = embedded.extend, 0
    assert store.consolidate().observations == 0
    assert (store.status().position, judge.compared, embedded) == (head, 0, [])
    observe(store, "queue depth is 7")
    assert store.consolidate().observations == 1
    assert embedded == ["queue depth is 7"]


def test_another_process_carries_on_where_the_first_stopped(db):
    for text in ("The VPN needs MFA.", "pool size is 100", "the VPN needs MFA", "pool size is 200"):
        with connect(db) as store:
            observe(store, text)
            store.consolidate()
            found = statuses(store)
    assert found == [
        ("The VPN needs MFA.", "current"),
        ("pool size is 100", "superseded"),
        ("pool size is 200", "current"),
    ]


def test_an_interrupted_pass_keeps_its_progress(store, judge, monkeypatch):
    def interrupt(pairs):
        if pairs[0].second.text == "pool size is 4":
            raise KeyboardInterrupt

    monkeypatch.setattr(passes, "BATCH", 2)
    observe(store, *(f"pool size is {n}" for n in range(1, 6)))
    judge.before = interrupt
    with pytest.raises(KeyboardInterrupt):
        store.consolidate()
    assert (store.status().pending, store.status().consolidator) == (3, None)
    judge.before = lambda _: None
    assert store.consolidate().observations == 3
    assert texts(store.memories("current")) == ["pool size is 5"]


def test_a_note_that_arrives_during_a_pass_is_taken_by_the_next(store, judge):
    observe(store, "pool size is 1", "pool size is 2")
    judge.before = once(lambda: observe(store, "pool size is 3"))
    assert store.consolidate().observations == 2
    assert texts(store.memories("pending")) == ["pool size is 3"]
    assert store.consolidate().observations == 1
    assert texts(store.memories("current")) == ["pool size is 3"]


def test_a_text_that_the_embedder_fails_on_holds_up_no_other(store, encoder):
    notes = ["alpha is first", "poison is second", "gamma is third"]
    observe(store, *notes)
    encoder.before = fail_on("poison")
    assert "the model choked" in store.consolidate().error
    assert "position 2" in store.status().error
    assert [store.recall(note.split()[0])[0].status for note in notes] == ["current", "pending", "current"]
    encoder.before = lambda _: None
    assert store.consolidate().observations == 1
    assert (store.status().error, store.status().pending) == (None, 0)


def test_a_text_that_the_judge_fails_on_meets_later_notes_when_it_is_retried(store, judge):
    for day, value in enumerate(["1", "poison", "3"]):
        store.observe(f"pool size is {value}", agent="a", observed_at=at(days=day))
    judge.before = fail_on("poison")
    assert store.consolidate().observations == 2
    assert texts(store.memories("pending")) == ["pool size is poison"]
    judge.before = lambda _: None
    store.consolidate()
    assert [status for _, status in statuses(store)] == ["superseded", "superseded", "current"]


def test_a_failed_pass_shows_in_status_and_the_next_retries(store, judge):
    observe(store, "pool size is 1", "pool size is 2")
    judge.before = fail_on("")
    with pytest.raises(RuntimeError):
        store.consolidate()
    assert store.status().error == "RuntimeError: the model choked"
    judge.before = lambda _: None
    assert store.consolidate().observations == 2
    assert store.status().error is None


def test_a_consolidator_paused_past_its_lease_commits_nothing(db, log, store, judge):
    def lose_the_lease():
        with log.database.write() as connection:
            connection.execute(leases.update().values(expires_at=EPOCH))
        with connect(db) as other:
            other.consolidate()

    observe(store, "pool size is 1", "pool size is 2")
    judge.before = once(lose_the_lease)
    store.consolidate()
    assert [event.payload["observation"] for event in store.events() if event.type == "consolidated"] == [
        1,
        2,
    ]
    assert store.verify()


def test_many_consolidators_judge_each_observation_once(db, store):
    observe(store, *(f"slot {n % 5} is {n}" for n in range(40)))
    barrier = threading.Barrier(4)

    def consolidate(_):
        with connect(db) as own:
            barrier.wait()
            own.consolidate()
            return own.status().pending

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(consolidate, range(4))) == [0] * 4
    judged = [event.payload["observation"] for event in store.events() if event.type == "consolidated"]
    assert judged == list(range(1, 41))
