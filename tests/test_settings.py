"""What a process gets from its environment and from `connect`, and what it leaves alone."""

import re
from pathlib import Path

import pytest

import accord
from accord.settings import VARIABLES
from tests.fakes import HashEncoder, SlotJudge
from tests.helpers import python, texts


def test_an_unknown_variable_is_reported_once_with_the_nearest_name(monkeypatch, caplog):
    monkeypatch.setenv("ACCORD_EMBEDING_MODEL", "small")
    for _ in range(2):
        accord.connect().close()
    assert caplog.messages == [
        "ACCORD_EMBEDING_MODEL is not a setting and is ignored; did you mean ACCORD_EMBEDDING_MODEL?"
    ]


def test_the_reference_lists_exactly_the_known_variables():
    reference = (Path(__file__).parent.parent / "docs" / "reference.md").read_text()
    assert set(re.findall(r"ACCORD_[A-Z_]+", reference)) == set(VARIABLES)


def test_connect_takes_an_encoder_and_a_judge():
    with accord.connect(encoder=HashEncoder(), judge=SlotJudge()) as store:
        store.observe_many({"text": f"pool size is {size}", "agent": "a"} for size in (1, 2))
        store.consolidate()
        (hit,) = store.recall("pool")
        assert {decision.judge for decision in store.explain(hit.id).decisions} == {"slots"}
    other = HashEncoder()
    other.name = "other"
    with accord.connect(encoder=other) as store:
        with pytest.raises(accord.ModelError, match=r"embedded with hash.*given is other"):
            store.recall("pool")
        store.reembed()
        assert texts(store.recall("pool")) == ["pool size is 2"]


@pytest.mark.parametrize("argument", ["encoder", "judge"])
@pytest.mark.parametrize(("db", "message"), [(None, "must be an object"), ("http://127.0.0.1", "own models")])
def test_a_model_that_cannot_be_used_is_refused(argument, db, message):
    with pytest.raises(accord.InvalidInput, match=message):
        accord.connect(db, **{argument: "a name"})


def test_fork_hooks_are_installed_by_the_first_store_and_not_by_an_import():
    program = """
import os
hooks = []
os.register_at_fork = lambda **given: hooks.extend(getattr(hook, "__module__", "") for hook in given.values())
from accord import connect
assert "accord.memory.forks" not in hooks
connect(), connect()
assert hooks.count("accord.memory.forks") == 3
"""
    assert python(program).wait() == 0


def test_an_exit_ends_a_scheduled_pass_and_releases_its_lease():
    program = """
import threading, time, accord
from tests.fakes import HashEncoder, SlotJudge
judge, judging = SlotJudge(), threading.Event()
judge.before = lambda pairs: (judging.set(), time.sleep(0.1))
accord.connect().observe_many({"text": f"size is {n}", "agent": "a"} for n in range(2000))
store = accord.connect(consolidate_every="1h", encoder=HashEncoder(), judge=judge)
judging.wait()
"""
    assert python(program).wait() == 0
    with accord.connect() as store:
        assert store.status().pending
        assert store.status().consolidator is None
