import itertools
from datetime import UTC, datetime, timedelta
from functools import reduce

import pytest

import accord
from tests.helpers import at
from tests.postgres import free_port

LOOP = {}
LOOP["self"] = LOOP

BAD_ROWS = [
    ({"text": ""}, "text must not be empty"),
    ({"text": " \n"}, "text must not be empty"),
    ({"text": b"bytes"}, "text: input should be a valid string"),
    ({"text": "a\0b"}, "text contains a NUL"),
    ({"text": "a\ud800"}, "text contains a lone surrogate"),
    ({"text": "é" * 32769}, "text is longer than 65,536 bytes"),
    ({"agent": None}, "agent is required"),
    ({"agent": ""}, "agent must not be empty"),
    ({"agent": "a" * 257}, "agent is longer than 256"),
    ({"session": "\0"}, "session contains a NUL"),
    ({"key": "\udc00"}, "key contains a lone surrogate"),
    ({"tags": ["ok", "\0"]}, "tags.1 contains a NUL"),
    ({"tags": "ops"}, "tags: input should be a valid list"),
    ({"tags": list(map(str, range(257)))}, "tags: list should have at most 256"),
    ({"confidence": float("nan")}, "confidence is NaN"),
    ({"confidence": 1.1}, "confidence: input should be less"),
    ({"observed_at": datetime(2026, 1, 1)}, "observed_at is a naive datetime"),  # noqa: DTZ001
    ({"observed_at": "01/02/2026"}, "observed_at is not an ISO 8601 time"),
    ({"observed_at": "0001-01-01T00:00+05:00"}, "observed_at lies outside"),
    ({"observed_at": datetime.now(UTC) + timedelta(days=1)}, "observed_at is more than five minutes"),
    ({"observed_at": at(days=2), "expires_at": at(days=1)}, "expires_at must be later"),
    ({"claim": ("a", "b")}, "claim must be"),
    ({"claim": ("a", "b", float("inf"))}, "claim.value contains NaN or infinity"),
    ({"claim": ("a", "", 1)}, "claim.attribute must not be empty"),
    ({"metadata": {"a": [float("nan")]}}, "metadata contains NaN"),
    ({"metadata": {"\0": 1}}, "metadata contains a NUL"),
    ({"metadata": {"a": {"b": "\ud800"}}}, "metadata contains a lone surrogate"),
    ({"metadata": {1: 2}}, "metadata has a key of type int"),
    ({"metadata": {"a": {1, 2}}}, "metadata contains a value of type set"),
    ({"metadata": {"a": "x" * 70_000}}, "metadata is larger than"),
    ({"metadata": {"a": reduce(lambda inner, _: [inner] * 50, range(12), 0)}}, "metadata is larger than"),
    ({"metadata": LOOP}, "metadata is nested more than 16"),
    ({"derived_from": ["nonsense"]}, "derived_from.0 'nonsense' is not an id"),
    ({"sesion": "s"}, "'sesion' is not a known name; use text, agent, session"),
]


def test_a_bad_row_is_named_and_nothing_is_written(store):
    good = {"text": "fine", "agent": "a"}
    for fault, message in BAD_ROWS:
        with pytest.raises(accord.InvalidInput, match=f"^{message}"):
            store.observe(**good | fault)
        with pytest.raises(accord.InvalidInput, match=f"^row 2: {message}"):
            store.observe_many([good, good | fault])
    assert list(store.events()) == []


def test_input_at_the_limits_is_stored(db):
    name = "🙂" * 256
    with accord.connect(db, namespace=name) as store:
        assert store.observe("x" * 65536, agent=name, key=name, session=name, tags=[name]).position == 1


def test_an_endless_batch_is_refused(store):
    with pytest.raises(accord.InvalidInput, match="more than 100,000"):
        store.observe_many(itertools.repeat({"text": "note", "agent": "a"}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agnet": "a"}, "'agnet' is not a known name"),
        ({"status": "curent"}, "status.0: input should be 'pending', 'current'"),
        ({"k": 0}, "k: input should be greater"),
        ({"as_of": datetime(2026, 1, 1)}, "as_of is a naive datetime"),  # noqa: DTZ001
        ({"min_confidence": float("nan")}, "min_confidence is NaN"),
        ({"where": {"size": {"$gtee": 1}}}, "unknown operator"),
    ],
)
def test_a_bad_filter_is_an_error_even_on_an_empty_store(options, message):
    with accord.connect() as store, pytest.raises(accord.InvalidInput, match=message):
        store.recall("anything", **options)


def test_an_unreachable_server_is_named_without_its_password():
    url = f"postgresql://me:secret@127.0.0.1:{free_port()}/team?password=secret"
    with pytest.raises(accord.DatabaseError, match=r"127\.0\.0\.1.*server is running") as raised:
        accord.connect(url)
    assert "secret" not in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes\n" * 100)
    with pytest.raises(accord.DatabaseError, match=r"notes\.txt: file is not a database"):
        accord.connect(path)
    assert path.read_text() == "my notes\n" * 100


@pytest.mark.parametrize("db", ["", ":memory:", "mysql://host/name", "postgresql://host:port/name", 7])
def test_a_location_that_cannot_hold_a_store_is_refused(db):
    with pytest.raises(accord.InvalidInput, match=r"^db "):
        accord.connect(db)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(accord.DatabaseError, match="absent"):
        accord.connect(tmp_path / "absent" / "store.db")


@pytest.mark.parametrize("every", [0, -1, "soon", float("nan"), True])
def test_a_bad_interval_is_refused(every):
    with pytest.raises(accord.InvalidInput, match=r"^consolidate_every"):
        accord.connect(consolidate_every=every)


def test_a_missing_model_is_named_and_the_note_is_kept(db, tmp_path, monkeypatch):
    monkeypatch.setenv("ACCORD_EMBEDDING_MODEL", str(tmp_path / "no-such-model"))
    with accord.connect(db) as store:
        store.observe("note", agent="a")
        for call in (store.consolidate, lambda: store.recall("note")):
            with pytest.raises(accord.ModelError, match="no-such-model"):
                call()
        assert "no-such-model" in store.status().error
        assert store.status().pending == 1


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(accord.DatabaseError, match="closed"):
        store.observe("note", agent="a")
