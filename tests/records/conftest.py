import pytest


@pytest.fixture
def records(store):
    return store.records


@pytest.fixture
def ticket(records):
    """Open and P3 at version 7, as an agent has just read it."""
    records.create("ticket/42", {"status": "new", "priority": "P3"}, agent="intake")
    for version, status in enumerate(["open", "waiting"] * 2 + ["triaged", "open"], 1):
        records.patch("ticket/42", {"status": status}, version=version, agent="intake")
    return records.get("ticket/42")
