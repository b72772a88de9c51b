import io
import random

import pytest

import accord
from accord.consolidator import passes
from accord.consolidator.judge import Judge
from accord.consolidator.version import VERSION
from accord.forget import Erasure, forget
from accord.memory.times import now
from tests.fakes import CarelessJudge, SlotJudge
from tests.helpers import at, connect, eventually, memory, statuses, texts
from tests.histories import correct_something, live_a_history, random_note

MISREAD = [
    "pool size is 100",
    "pool size is 150",
    "heap limit is 4",
    "disk limit is 9",
    "cache port is 1",
    "cache port equals 2",
]
AS_MISREAD = [
    ("pool size is 100", "current"),
    ("heap limit is 4", "superseded"),
    ("disk limit is 9", "current"),
    ("cache port is 1", "current"),
    ("cache port equals 2", "current"),
]
AS_READ = [
    ("pool size is 100", "superseded"),
    ("pool size is 150", "current"),
    ("heap limit is 4", "current"),
    ("disk limit is 9", "current"),
    ("cache port is 1", "superseded"),
    ("cache port equals 2", "current"),
]


class Interrupted(BaseException):
    pass


@pytest.fixture
def old(db, encoder):
    """The same store, as the older judge's process has it."""
    with connect(db, judge=CarelessJudge()) as store:
        yield store


@pytest.fixture
def small_steps(monkeypatch):
    """Each pass rejudges one batch of two."""
    monkeypatch.setattr(passes, "BATCH", 2)
    monkeypatch.setattr(passes, "REJUDGE_SECONDS", 0)


def judged(store, notes):
    rows = ({"text": text, "agent": "a", "observed_at": at(days=day)} for day, text in enumerate(notes))
    ids = [observation.id for observation in store.observe_many(rows)]
    store.consolidate()
    return ids


def interrupt_at(judge, text):
    def before(pairs):
        if any(pair.second.text == text for pair in pairs):
            raise Interrupted

    judge.before = before


def beliefs(store):
    return [
        (
            *(m.text, m.status, m.confidence, m.valid_from, m.valid_to, m.agents, m.outdated),
            [id.partition("-")[0] for id in m.observation_ids],
            [rival.text for rival in m.rivals],
        )
        for m in store.memories()
    ]


def test_wrong_merges_and_supersessions_are_undone_and_missed_updates_found(old, store, judge):
    judged(old, MISREAD)
    assert texts(store.recall("heap limit", k=1)) == ["disk limit is 9"]
    store.consolidate()
    assert (statuses(store), store.status().older_judges) == (AS_MISREAD, ["0"])
    before, then = list(store.events()), now()

    assert store.consolidate(rejudge=True).observations == len(MISREAD)
    assert (statuses(store), store.status().older_judges) == (AS_READ, [])
    assert list(store.events())[: len(before)] == before
    assert texts(store.recall("heap limit", k=1)) == ["heap limit is 4"]
    assert texts(store.recall("heap limit", k=1, known_at=then)) == ["disk limit is 9"]
    assert {step.judge for step in store.explain(memory(store, MISREAD[1]).id).decisions} == {"0", "slots"}

    head = store.status().position
    assert store.consolidate(rejudge=True).observations == 0
    assert store.status().position == head


def test_it_resumes_and_nothing_is_pending_meanwhile(old, store, judge, small_steps):
    judged(old, MISREAD)
    interrupt_at(judge, "cache port is 1")
    with pytest.raises(Interrupted):
        store.consolidate(rejudge=True)
    assert statuses(store) == AS_READ[:4] + AS_MISREAD[3:]
    assert (store.status().pending, store.status().older_judges) == (0, ["0"])
    assert store.verify()

    judge.before = lambda pairs: None
    assert store.consolidate().observations == 0
    assert store.consolidate(rejudge=True).observations == 2
    assert statuses(store) == AS_READ


def test_merges_splits_and_retractions_stand(old, store, judge):
    ids = judged(
        old,
        ["a x is 1", "b y is 2", "pool size is 5", "pool size is 5", "c z is 10", "c z is 11", "d w is 3"],
    )
    old.merge(ids[:2], agent="operator")
    old.split(ids[3], agent="operator")
    old.retract(memory(old, "c z is 10").id, agent="operator")
    store.consolidate(rejudge=True)
    assert [(m.observation_ids, m.status) for m in store.memories()] == [
        (ids[:2], "current"),
        (ids[2:3], "current"),
        (ids[3:4], "current"),
        (ids[4:5], "retracted"),
        (ids[5:6], "retracted"),
        (ids[6:], "current"),
    ]


@pytest.mark.parametrize("rival", ["disk limit is 9", "heap limit is 9"])
def test_a_resolution_stands_whatever_the_new_judge_thinks(old, store, judge, small_steps, rival):
    winner, *_ = judged(old, ["heap limit is 4", "queue depth is 1", rival])
    old.resolve(winner, agent="operator")
    resolved = statuses(old)
    assert (rival, "superseded") in resolved
    store.consolidate(rejudge=True)
    assert statuses(store) == resolved


def test_a_split_afterwards_follows_the_new_judge(old, store, judge):
    ids = judged(old, ["cache port is 1", "cache port equals 1", "queue depth is 7"])
    store.consolidate(rejudge=True)
    merged = store.merge([ids[0], ids[2]], agent="operator")
    assert [m.observation_ids for m in store.split(merged.id, agent="operator")] == [ids[:2], ids[2:]]


def test_a_correction_during_a_batch_stands(old, store, judge):
    ids = judged(old, MISREAD)

    def merge_once(pairs):
        judge.before = lambda pairs: None
        old.merge(ids[2:4], agent="operator")

    judge.before = merge_once
    store.consolidate(rejudge=True)
    assert memory(store, MISREAD[2]).observation_ids == ids[2:4]
    assert memory(store, MISREAD[0]).status == "superseded"


def test_what_the_judge_fails_on_is_pending_until_a_later_pass(old, store, judge, small_steps):
    judged(old, ["queue depth is 1", "pool size is 100", "pool size is 150"])

    def fail(pairs):
        if any(pair.second.text == "pool size is 100" for pair in pairs):
            raise RuntimeError("cannot read it")

    judge.before = fail
    assert "cannot read it" in store.consolidate(rejudge=True).error
    assert (memory(store, "pool size is 100").status, store.status().pending) == ("pending", 1)
    judge.before = lambda pairs: None
    store.consolidate()
    assert statuses(store)[1:] == AS_READ[:2]
    assert store.verify()


def test_a_forgotten_note_is_passed_over(old, store, judge):
    ids = judged(old, MISREAD)
    old.resolve(ids[2], agent="operator")
    old.forget(ids[2], agent="operator")
    store.consolidate(rejudge=True)
    assert (statuses(store), store.status().pending) == (AS_READ[:2] + AS_READ[3:], 0)


def test_the_holder_of_the_lease_does_the_work(db, old, store, judge, small_steps):
    judged(old, MISREAD)
    with connect(db, judge=SlotJudge(), consolidate_every="1h"):
        eventually(lambda: store.status().consolidator)
        store.consolidate(rejudge=True)
    assert (statuses(store), judge.compared) == (AS_READ, 0)


def test_a_holder_with_the_older_judge_is_reported(db, old, store, judge):
    judged(old, MISREAD)
    with connect(db, judge=CarelessJudge(), consolidate_every="1h"):
        eventually(lambda: store.status().consolidator)
        with pytest.raises(accord.ConsolidationFailed, match="does not have judge slots"):
            store.consolidate(rejudge=True)


def test_an_llm_makes_no_other_judge_and_a_newer_judge_is_not_undone(store, judge):
    judge.version = "9+one-llm"
    judged(store, MISREAD)
    for judge.version, older in (("9", []), ("9+other", []), ("10", ["9"]), ("8", [])):
        assert store.status().older_judges == older
    with pytest.raises(accord.IncompatibleStore, match="judge 9 has decided here"):
        store.consolidate(rejudge=True)
    with pytest.raises(accord.InvalidInput, match="rejudge"):
        store.consolidate(rejudge="yes")


def test_status_knows_the_version_of_accords_own_judge():
    assert Judge().version == VERSION


@pytest.mark.parametrize("seed", range(6))
def test_a_rejudged_store_equals_one_judged_afresh(db, old, store, judge, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(passes, "BATCH", rng.choice([3, 8, 256]))
    monkeypatch.setattr(passes, "REJUDGE_SECONDS", rng.choice([0, 60]))
    with connect(db, namespace="afresh") as afresh:
        notes = [random_note(rng) for _ in range(45)]
        for note in notes:
            note["text"] = note["text"].replace("queue depth", rng.choice(["queue depth", "queue size"]))
        for each in (store, afresh):
            each.observe_many(notes[:30])
            # Which neighbours a note meets depends on reliability, so it is fixed.
            for agent in "abcd":
                each.rate(agent, 0.8, agent="operator")
        old.consolidate()
        store.observe_many(notes[30:40])
        store.consolidate()
        store.observe_many(notes[40:])
        afresh.observe_many(notes[30:])
        afresh.consolidate()

        def comparable(each):
            order = {
                f"o{e.position}": n for n, e in enumerate(e for e in each.events() if e.type == "observed")
            }
            return [(*rest, [order[id] for id in ids], rivals) for *rest, ids, rivals in beliefs(each)]

        store.consolidate(rejudge=True)
        assert comparable(store) == comparable(afresh)


@pytest.mark.parametrize("seed", range(4))
def test_any_history_rebuilds_and_exports_the_same(db, old, store, judge, monkeypatch, seed):
    rng = random.Random(seed)
    live_a_history(old, rng, steps=10)
    old.consolidate()
    store.recall("pool size")
    monkeypatch.setattr(passes, "BATCH", 5)
    monkeypatch.setattr(passes, "REJUDGE_SECONDS", 0)

    def meddle(pairs):
        if rng.random() < 0.04:
            old.observe(**random_note(rng))
            correct_something(old, rng)
        elif rng.random() < 0.02:
            forget(
                old._beliefs,
                Erasure(agent="operator", id=rng.choice(list(old.memories())).observation_ids[0]),
            )

    judge.before = meddle
    store.consolidate(rejudge=True)
    expected = beliefs(store)
    assert not store.status().older_judges
    everything = {"k": 500, "status": ["pending", "current", "disputed", "superseded", "expired"]}
    listed = {m.id: m.status for m in store.memories()}
    assert all(listed[hit.id] == hit.status for hit in store.recall("pool size", **everything))
    assert store.verify()
    store.rebuild()
    assert beliefs(store) == expected

    store.export(file := io.BytesIO())
    with connect(db, namespace="copy") as copy:
        copy.import_file(io.BytesIO(file.getvalue()))
        assert (beliefs(copy), copy.status().older_judges) == (expected, [])
        assert copy.verify()
