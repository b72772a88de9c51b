import pytest
from hypothesis import given
from hypothesis import strategies as st

from accord.memory.errors import InvalidInput
from accord.projections.search.filters import Filters
from accord.projections.search.table import Table
from tests.helpers import at
from tests.search.notes import note

SIZES = [5, 15, 25.0, "15", True, None, [15, 7]]


@pytest.mark.parametrize(
    ("wanted", "kept"),
    [
        ({"$gte": 10, "$lte": 20}, [15]),
        ({"gt": 5, "lt": 26}, [15, 25.0]),
        (15, [15, [15, 7]]),
        (25, [25.0]),
        (1, []),
        (None, [None]),
        ({"$gte": "1"}, ["15"]),
        ({"$in": (5, "15")}, [5, "15"]),
        ({"$nin": [5, 15, None]}, [25.0, "15", True]),
        ({"ne": 15}, [5, 25.0, "15", True, None]),
    ],
)
def test_where_compares_values_of_the_same_type(wanted, kept):
    filters = Filters(where={"size": wanted})
    assert [size for size in SIZES if filters.matches(note(1, metadata={"size": size}))] == kept


def test_dots_lead_into_nested_metadata():
    filters = Filters(where={"host.zone": "eu"})
    assert filters.matches(note(1, metadata={"host": {"zone": "eu"}}))
    assert filters.matches(note(1, metadata={"host.zone": "eu"}))
    assert not filters.matches(note(1, metadata={"host": "eu"}))


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"size": {"$gtee": 1}}, "unknown operator '\\$gtee'"),
        ({"size": {}}, "no condition"),
        ({"size": {"$in": 3}}, "needs a list"),
        ({"size": {"$lt": [3]}}, "needs a number or a string"),
        ({"size": float("nan")}, "needs a JSON value"),
        ({"size": {"$lt": at(days=1)}}, "needs a JSON value"),
        ({"$or": []}, "is not a field"),
        ("size > 3", "must map fields"),
    ],
)
def test_a_bad_condition_is_refused(where, cause):
    with pytest.raises(InvalidInput, match=cause):
        Filters(where=where)


names = st.sampled_from("abc")
times = st.integers(0, 4).map(lambda day: at(days=day))
notes = st.fixed_dictionaries(
    {
        "agent": names,
        "session": st.none() | names,
        "tags": st.lists(names, max_size=2),
        "observed_at": times,
        "recorded_at": times,
        "metadata": st.dictionaries(names, st.sampled_from(SIZES), max_size=2),
    }
)
conditions = st.dictionaries(
    st.sampled_from(["eq", "ne", "gt", "lte"]), st.sampled_from([1, 15, "15"]), min_size=1
)
choices = {
    "agent": names,
    "session": names,
    "tags": st.lists(names),
    "where": st.dictionaries(names, conditions),
}
choices |= dict.fromkeys(["since", "until", "as_of", "known_at"], times)
filters = st.sampled_from(sorted(choices)).flatmap(lambda name: st.tuples(st.just(name), choices[name]))


@given(st.lists(notes, max_size=12), st.lists(filters, max_size=3))
def test_the_table_returns_what_it_was_given_and_filters_as_matches_does(rows, chosen):
    observations, table, filters = (
        [note(n, **row) for n, row in enumerate(rows)],
        Table(),
        Filters(**dict(chosen)),
    )
    for end in (len(rows) // 2, len(rows)):
        table.extend(observations[table.count : end])
        assert table.mask(filters).tolist() == [filters.matches(seen) for seen in observations[:end]]
    assert [table[row] for row in range(len(rows))] == observations
