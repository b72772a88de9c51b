import gc
import weakref
from contextlib import ExitStack

import pytest

import accord
from tests.helpers import texts


@pytest.fixture
def stores(judge):
    gc.collect()
    with ExitStack() as stack:
        stores = [stack.enter_context(accord.connect(namespace=f"n{n}")) for n in range(3)]
        for store in stores:
            store.observe_many({"text": f"item{n} of {store.namespace}", "agent": "a"} for n in range(100))
        yield stores


def loaded(store):
    assert store.recall("item7")[0].text == f"item7 of {store.namespace}"
    return weakref.ref(store._parts.follower().index)


def test_the_least_recently_used_index_is_freed_and_comes_back_on_demand(stores, monkeypatch):
    first, second, third = stores
    indexes = [loaded(first), loaded(second), loaded(first)]
    monkeypatch.setenv("ACCORD_INDEX_MB", str(2.1 * indexes[0]().nbytes / 2**20))
    indexes.append(loaded(third))
    assert [index() is not None for index in indexes] == [True, False, True, True]
    second.observe("item7 of n1", agent="b")
    assert second.recall("item7")[0].agents == ["a", "b"]
    assert indexes[0]() is None


def test_a_pass_survives_the_eviction_of_its_index(stores, judge, monkeypatch):
    monkeypatch.setenv("ACCORD_INDEX_MB", "0")
    busy, other, _ = stores
    busy.observe_many({"text": f"pool size is {size}", "agent": "a"} for size in (1, 2, 3))
    judge.before = lambda pairs: "pool" in pairs[0].second.text and other.recall("item7")
    assert busy.consolidate().error is None
    assert texts(busy.recall("pool size")[0].rivals) == ["pool size is 2"]


def test_a_budget_that_is_no_number_is_refused(stores, monkeypatch):
    monkeypatch.setenv("ACCORD_INDEX_MB", "1GB")
    for _ in range(2):
        with pytest.raises(accord.InvalidInput, match="ACCORD_INDEX_MB"):
            stores[0].recall("item7")
