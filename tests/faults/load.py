"""Work to be interrupted, and the check that none of it was lost or doubled."""

import itertools
import multiprocessing
import os
from collections import Counter

from tests.helpers import connect

fork = multiprocessing.get_context("fork")


class Receipts:
    """Acknowledged writes, noted so that a kill cannot take them back."""

    def __init__(self, path):
        self._path = path
        path.touch()

    def note(self, name):
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, f"{name}\n".encode())
        os.close(descriptor)

    def read(self):
        return self._path.read_text().split()


def write(store, name):
    """Three notes and a record. With the same name, a retry."""
    rows = [
        {"text": f"slot{hash(name) % 50} is {name}.{n}", "agent": "a", "key": f"{name}.{n}"} for n in range(3)
    ]
    store.observe_many(rows)
    store.records.create(name, {"n": 1}, agent="a", key=name)


def keep_writing(db, receipts, prefix):
    with connect(db) as store:
        for number in itertools.count():
            write(store, f"{prefix}-{number}")
            receipts.note(f"{prefix}-{number}")


def assert_whole(db, acknowledged):
    with connect(db) as store:
        assert store.verify().problems == []
        events = list(store.events())
    notes = Counter(event.payload["text"].split()[-1] for event in events if event.type == "observed")
    batches = Counter(note.rpartition(".")[0] for note in notes)
    records = Counter(event.payload["name"] for event in events if event.type == "record_written")
    judged = Counter(event.payload["observation"] for event in events if event.type == "consolidated")
    assert set(acknowledged) <= batches.keys() & records.keys(), "an acknowledged write is missing"
    assert set(batches.values()) <= {3}, "a batch is half written"
    assert {*notes.values(), *records.values(), *judged.values()} <= {1}, "something was done twice"
