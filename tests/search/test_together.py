"""Recalls that overlap with other work."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from tests.helpers import connect


def test_recalls_that_come_together_embed_a_pending_note_once(store, encoder, monkeypatch):
    store.observe("pool is full", agent="a")
    embedded, both_saw_it, encode_query = [], Barrier(2, timeout=60), encoder.encode_query

    def meeting(text):
        if text == "pool":
            both_saw_it.wait()
        return encode_query(text)

    monkeypatch.setattr(encoder, "encode_query", meeting)
    encoder.before = embedded.extend
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(store.recall, ["pool"] * 2))
    assert embedded == ["pool is full"]


def test_a_note_forgotten_while_the_query_is_embedded_is_not_recalled(db, store, judge, encoder, monkeypatch):
    seen = store.observe("pool is full", agent="a")
    store.consolidate()
    encode_query = encoder.encode_query

    def forgetting(text):
        with connect(db) as other:
            other.forget(seen.id, agent="a")
        return encode_query(text)

    monkeypatch.setattr(encoder, "encode_query", forgetting)
    assert store.recall("pool") == []
