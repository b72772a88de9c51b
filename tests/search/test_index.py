import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accord.memory.errors import ModelError
from accord.projections.models.network import unit
from accord.projections.search.columns import largest
from accord.projections.search.index import Index
from accord.projections.search.terms import terms
from accord.projections.search.vectors import VectorIndex
from accord.projections.text import normalise
from tests.faults.load import fork
from tests.search.notes import found, indexed, note


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("She bought two batteries.", "buying a battery"),
        ("see /var/log/billing-db/error.log", "billing-db"),
        ("see /var/log/billing-db/error.log", "error.log"),
        ("see /var/log/billing-db/error.log", "/var/log/billing-db/error.log"),
        ("getUserById throws HTTPError", "user http"),
        ("MAX_POOL_SIZE=3", "max_pool_size"),
        ("MAX_POOL_SIZE=3", "pool size"),
        ("客户要求全额退款。", "退款"),
        ("東京のサーバーが停止した", "サーバー"),
        ("重启db-01服务器", "db-01"),
        ("Zoë's café", "zoe cafe"),
        ("written in C++ for the US", "c++ US"),
    ],
)
def test_a_text_has_the_terms_of_its_parts(text, query):
    assert set(terms(text)) >= set(terms(query)) > set()


def test_a_whole_identifier_is_a_term_of_its_own():
    assert set(terms("db-01")) - set(terms("db-02 and web-01")) == {"db-01"}


@given(st.integers(0, 3000), st.integers(1, 60), st.integers(1, 500), st.integers(0, 99))
def test_largest_equals_a_stable_sort(size, count, spread, seed):
    scores = np.random.default_rng(seed).integers(0, spread, size)
    best = np.argsort(scores, kind="stable")[-count:]
    assert sorted(largest(scores, count, 0)) == sorted(best[scores[best] > 0])


def test_a_forked_child_can_build_a_compressed_index_after_its_parent():
    def build():
        points = unit(np.random.default_rng(0).standard_normal((2_000, 64), np.float32))
        vectors = VectorIndex(exact_up_to=100)
        vectors.grow(len(points))
        vectors.set(dict(enumerate(points[:, None])))
        assert vectors.nearest(points[7], 1, np.ones(len(points), bool))[0] == [7]

    build()
    child = fork.Process(target=build, daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0


@pytest.mark.parametrize("kept", [1, 0.7, 0.01])
def test_compressed_search_finds_the_exact_top_ten(kept):
    random = np.random.default_rng(0)
    points = unit((random.normal(size=(20_500, 24)) @ random.normal(size=(24, 200)) + 2).astype(np.float32))
    queries, points = points[:500], points[500:]
    vectors, allowed = VectorIndex(exact_up_to=1_000, floats_up_to=5_000), random.random(len(points)) < kept
    vectors.grow(len(points))
    for part in np.array_split(random.permutation(len(points)), 30):
        vectors.set({row: points[row][None] for row in part})
    assert vectors.nbytes < points.nbytes / 3
    exact = np.argsort(np.where(allowed, queries @ points.T, -1))[:, -10:]
    shares = [
        np.isin(best, vectors.nearest(q, 10, allowed)[0]) for q, best in zip(queries, exact, strict=True)
    ]
    assert np.mean(shares) >= 0.99


def test_a_note_with_many_windows_counts_once_by_its_best():
    index = Index()
    index.add([note(1), note(2), note(3)])
    axes = np.eye(3, dtype=np.float32)
    index.set_vectors({1: axes[[1] + [0] * 50], 2: unit(axes[:1] + axes[1]), 3: axes[:1]})
    assert index.nearest(3, 2, before=3) == [(1, 1), (2, pytest.approx(0.5**0.5))]


def test_candidates_come_only_from_before():
    index = indexed("The pool holds 100.", "Lunch is at noon.", "The pool holds 200.", "The pool holds 300.")
    assert [position for position, _ in index.nearest(9, 5, before=9)] == [3, 6]
    assert index.sharing_words(9, 5, before=9) == [3]
    assert index.sharing_words(9, 5, before=99) == [12, 3]
    (first,), (third,) = index.vectors.of(0), index.vectors.of(2)
    assert index.nearest(9, 1, before=9)[0][1] == pytest.approx(first @ third)
    index.remove([9])
    assert index.nearest(9, 5, before=9) == index.sharing_words(9, 5, before=9) == []


def test_a_rare_shared_word_is_found_behind_thousands_of_look_alikes():
    index = Index()
    index.add([note(n, f"heartbeat ok on node-{n % 4999}") for n in range(5000)])
    assert index.sharing_words(4999, 1, before=4999) == [0]


def test_vectors_may_come_late_twice_or_for_nothing():
    index = indexed("alpha", "beta", "gamma", embedded=False)
    vector = np.ones((1, 1), np.float32)
    index.set_vectors({6: vector, 7: vector})
    index.set_vectors({6: vector})
    assert [seen.text for seen in index.unembedded(5)] == ["gamma", "alpha"]
    with pytest.raises(ModelError, match="reembed"):
        index.set_vectors({3: np.ones((1, 2), np.float32)})


def test_a_removed_note_leaves_no_trace():
    secret = {"session": "s", "tags": ["hushhush"], "metadata": {"pin": "qwertz"}}
    index = indexed(("The door is red.", {"session": "s"}), ("The passphrase is xyzzy.", secret))
    assert found(index, "passphrase", where={"pin": "qwertz"}) == ["The passphrase is xyzzy."]
    index.remove([6, 6, 7])
    index.add([note(9, "The roof is flat.", session="s")])
    assert (len(index), 6 in index, found(index, "passphrase xyzzy")) == (2, False, [])
    assert index.nearest(3, 5, before=99) == []
    state = pickle.dumps(index)
    assert not [word for word in (b"xyzzy", b"xyzzi", b"hushhush", b"qwertz") if word in state]
    with pytest.raises(KeyError):
        index[6]


def test_an_entity_is_matched_whole():
    index = indexed(
        "db-01 is in Oslo.", "old-db-01 is off.", "db-011 is new.", "Malik owns DB-01.", embedded=False
    )
    assert (index.mentioning("db-01"), index.mentioning("Mali"), index.mentioning("oslo")) == (
        [3, 12],
        [],
        [3],
    )


@given(st.text(min_size=1))
def test_a_note_is_found_by_any_text_that_normalises_alike(text):
    index = indexed("Another note.", text, embedded=False)
    for alike in (text, normalise(text), f" {text}  "):
        assert 6 in [seen.position for seen in index.worded_like(alike, claimed=False)]


@pytest.mark.parametrize("query", ["Monday's batch", "yesterday's batch", "last week's batch"])
def test_a_time_may_own_something(query):
    assert found(indexed("The batch failed."), query) == ["The batch failed."]
