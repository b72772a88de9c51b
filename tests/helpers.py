import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

import accord

START = datetime(2026, 1, 1, tzinfo=UTC)


def at(**offset):
    return START + timedelta(**offset)


def statuses(store):
    """(text, status) of every memory, in the order in which they held."""
    return [(memory.text, memory.status) for memory in sorted(store.memories(), key=lambda m: m.valid_from)]


def memory(store, text):
    (found,) = (memory for memory in store.memories() if memory.text == text)
    return found


def texts(memories):
    return [memory.text for memory in memories]


def python(program, *arguments, **options):
    """Start a Python program in a process of its own."""
    return subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)], text=True, **options)


def eventually(condition, seconds=120):
    """Wait for background work. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def require(found, message):
    """Skip a test whose program is missing, unless this run allows no skips."""
    if not found:
        (pytest.fail if os.environ.get("ACCORD_TEST_NO_SKIPS") else pytest.skip)(message)


stand_ins = {}
"""The encoder and the judge that the running test's fixtures have made, by `connect`'s names for them."""


def connect(*arguments, **options):
    return accord.connect(*arguments, **stand_ins | options)


def index_of(store):
    with store._services.read_model().reading() as snapshot:
        return snapshot.index
