import gzip
import json

import pytest

from accord.memory.db.migrations import REVISIONS
from accord.memory.events import SCHEMA_VERSIONS
from tests.fakes import SlotJudge
from tests.formats.make import FOLDER, contents
from tests.helpers import connect

FORMATS = sorted(path.stem for path in FOLDER.glob("*.json"))


def assert_whole(store, format):
    saved = [json.loads(line) for line in (FOLDER / f"{format}.jsonl").read_text().splitlines()]
    assert [event.payload for event in store.events()] == [event["payload"] for event in saved]
    assert contents(store) == json.loads((FOLDER / f"{format}.json").read_text())
    assert store.verify()
    store.observe("The pool holds 300 connections.", agent="deployer")
    store.consolidate()
    assert store.recall("How big is the pool?")[0].text == "The pool holds 300 connections."


@pytest.mark.parametrize("format", FORMATS)
def test_a_store_of_each_format_opens_whole(tmp_path, format):
    (path := tmp_path / "old.db").write_bytes(gzip.decompress((FOLDER / f"{format}.db.gz").read_bytes()))
    with connect(path) as store:
        assert_whole(store, format)


@pytest.mark.parametrize("format", FORMATS)
def test_a_store_of_each_format_can_be_rejudged(tmp_path, format):
    (path := tmp_path / "old.db").write_bytes(gzip.decompress((FOLDER / f"{format}.db.gz").read_bytes()))
    with connect(path, judge=SlotJudge()) as store:
        assert store.status().older_judges
        store.consolidate(rejudge=True)
        assert not store.status().older_judges
        assert store.verify()


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_of_each_format_restores_whole(store, format):
    store.import_file(FOLDER / f"{format}.jsonl")
    assert_whole(store, format)


def test_the_present_format_is_saved_with_every_type_of_event():
    lines = (FOLDER / f"{REVISIONS[-1]}.jsonl").read_text().splitlines()
    assert {json.loads(line)["type"] for line in lines} == SCHEMA_VERSIONS.keys()
