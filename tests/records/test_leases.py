import pickle
import threading
from dataclasses import replace
from datetime import timedelta

import pytest

import accord
from accord.consolidator.lease import LEASE, ConsolidationLease
from accord.memory.leases import Leases
from tests.helpers import eventually
from tests.records.helpers import edit


@pytest.fixture
def pause(store):
    """Moves the database's clock an hour on."""
    database = store._log.database

    def pause():
        database.backend = replace(database.backend, clock=f"({database.backend.clock} + 3600000000)")

    return pause


def test_other_writers_are_refused_and_told_by_whom_and_until_when(records, ticket):
    lease = records.lease(ticket.name, ttl=600, agent="editor")
    assert timedelta(seconds=599) < lease.expires_at - ticket.read_at < timedelta(seconds=1200)
    for write in (
        lambda: edit(records, ticket.name, {"a": 1}),
        lambda: edit(records, ticket.name, {"a": 1}, lease=lease.token),
        lambda: edit(records, ticket.name, {"a": 1}, agent="editor"),
        lambda: records.delete(ticket.name, version=7, agent="person"),
        lambda: records.lease(ticket.name, agent="person"),
        lambda: records.renew(ticket.name, lease, agent="person"),
    ):
        with pytest.raises(
            accord.LeaseHeld, match=r"'editor' holds the lease on 'ticket/42' until 20"
        ) as caught:
            write()
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.holder, error.expires_at) == ("editor", lease.expires_at)
    assert not records.release(ticket.name, lease, agent="person")
    for held in (lease, lease.token):
        edit(records, ticket.name, {"a": 1}, agent="editor", lease=held)
    lease.release()
    assert edit(records, ticket.name, {"a": 2}).version == 10


@pytest.mark.parametrize("successor", [None, "person", "editor"])
def test_a_holder_paused_past_its_expiry_cannot_write(records, ticket, pause, successor):
    lease = records.lease(ticket.name, ttl=600, agent="editor")
    pause()
    taken = successor and records.lease(ticket.name, agent=successor)
    for late in (lease.renew, lambda: edit(records, ticket.name, {"a": 1}, agent="editor", lease=lease)):
        with pytest.raises(accord.LeaseLost):
            late()
    assert records.get(ticket.name) == ticket
    lease.release()
    if taken:
        assert taken.token > lease.token
        assert edit(records, ticket.name, {"a": 1}, agent=successor, lease=taken).version == 8


def test_a_with_block_renews_and_then_releases(records, ticket, monkeypatch):
    renew = Leases.renew
    # Granted for long and renewed often, so that a busy machine cannot let it run out.
    monkeypatch.setattr(Leases, "renew", lambda *asked: renew(*asked[:-1], timedelta(hours=2)))
    granted = records.lease(ticket.name, ttl=600, agent="editor").grant
    with accord.Lease(records.backend.leases, granted, timedelta(milliseconds=30)) as lease:
        eventually(lambda: lease.expires_at > granted.expires_at)
    assert edit(records, ticket.name, {"a": 1}).version == 8


def test_a_records_lease_is_not_the_consolidators(log, records):
    lease = ConsolidationLease(log, threading.Event())
    assert records.create(LEASE, {}, agent="a").version == 1
    lease.release()
