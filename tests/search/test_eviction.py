import gc
import weakref
from contextlib import ExitStack

import pytest

import accord
from tests.helpers import connect, index_of, texts


@pytest.fixture
def within(judge, monkeypatch, tmp_path):
    """Opens three namespaces under a budget, in megabytes."""
    gc.collect()
    with ExitStack() as stack:

        def open_stores(budget):
            monkeypatch.setenv("ACCORD_INDEX_MB", str(budget))
            db = tmp_path / f"{budget}.db"
            stores = [stack.enter_context(connect(db, namespace=f"n{n}")) for n in range(3)]
            for store in stores:
                store.observe_many(
                    {"text": f"item{n} of {store.namespace}", "agent": "a"} for n in range(100)
                )
            return stores

        yield open_stores


def loaded(store):
    assert store.recall("item7")[0].text == f"item7 of {store.namespace}"
    return weakref.ref(index_of(store))


def test_the_least_recently_used_index_is_freed_and_comes_back_on_demand(within):
    sample = loaded(within(1000)[0])
    first, second, third = within(2.1 * sample().nbytes / 2**20)
    indexes = [loaded(first), loaded(second), loaded(first)]
    indexes.append(loaded(third))
    assert [index() is not None for index in indexes] == [True, False, True, True]
    second.observe("item7 of n1", agent="b")
    assert second.recall("item7")[0].agents == ["a", "b"]
    assert indexes[0]() is None


def test_a_pass_survives_the_eviction_of_its_index(within, judge):
    busy, other, _ = within(0)
    busy.observe_many({"text": f"pool size is {size}", "agent": "a"} for size in (1, 2, 3))
    judge.before = lambda pairs: "pool" in pairs[0].second.text and other.recall("item7")
    assert busy.consolidate().error is None
    assert texts(busy.recall("pool size")[0].rivals) == ["pool size is 2"]


def test_a_budget_that_is_no_number_is_refused(within):
    stores = within("1GB")
    for _ in range(2):
        with pytest.raises(accord.InvalidInput, match="ACCORD_INDEX_MB"):
            stores[0].recall("item7")
