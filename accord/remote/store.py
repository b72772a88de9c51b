"""A `Store` that sends each operation to a server. Plans, merge functions and renewals run on this side."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import wraps
from typing import Any, Concatenate, NoReturn, ParamSpec, TypeVar, cast

from accord.memory.errors import NotAllowed
from accord.memory.inputs import Input, checked
from accord.memory.leases import Grant
from accord.memory.observations import Observation
from accord.memory.observe import check_rows
from accord.memory.records.api import Records
from accord.memory.records.requests import HeldLease, NewLease, RecordBackend, Renewal, Write
from accord.remote.channel import Channel
from accord.store import Store
from accord.wire.operations import OPERATIONS, Nothing

P = ParamSpec("P")
T = TypeVar("T")


def _sent(declared: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T]:
    """A method of the protocol, as a call of the operation that has its name."""
    operation = OPERATIONS[declared.__name__]
    signature = inspect.signature(declared)
    gathered = [name for name, p in signature.parameters.items() if p.kind is p.VAR_KEYWORD]

    @wraps(declared)
    def method(self: "RemoteStore", /, *args: P.args, **kwargs: P.kwargs) -> T:
        given = signature.bind(self, *args, **kwargs).arguments
        del given["self"]
        for name in gathered:
            given |= given.pop(name, {})
        return cast(T, self._channel.call(operation, checked(operation.arguments, given)))

    return method


def _forwarded(declared: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T]:
    """The same for a method of the records' backend, whose argument has been checked."""
    operation = OPERATIONS[declared.__name__]

    def method(self: "HttpRecordBackend", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return cast(T, self._channel.call(operation, cast(Input, args[0]) if args else Nothing()))

    return method


class HttpLeaseBackend:
    def __init__(self, channel: Channel) -> None:
        self._call = channel.call

    def acquire(self, name: str, holder: str, ttl: timedelta) -> Grant:
        return cast(Grant, self._call(OPERATIONS["lease"], NewLease(name=name, agent=holder, ttl=ttl)))

    def renew(self, name: str, holder: str, token: int, ttl: timedelta) -> Grant:
        return cast(
            Grant, self._call(OPERATIONS["renew"], Renewal(name=name, agent=holder, lease=token, ttl=ttl))
        )

    def release(self, name: str, holder: str, token: int) -> bool:
        return bool(self._call(OPERATIONS["release"], HeldLease(name=name, agent=holder, lease=token)))


class HttpRecordBackend:
    get = _forwarded(RecordBackend.get)
    history = _forwarded(RecordBackend.history)
    listing = _forwarded(RecordBackend.listing)
    rules = _forwarded(RecordBackend.rules)
    declare = _forwarded(RecordBackend.declare)
    escalate = _forwarded(RecordBackend.escalate)
    escalations = _forwarded(RecordBackend.escalations)
    close = _forwarded(RecordBackend.close)

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.leases = HttpLeaseBackend(channel)

    def write(self, write: Write) -> Any:
        matching = {"if-match": f'"{write.version}"'}
        verb, headers, implied = {
            "create": ("PUT", {"if-none-match": "*"}, {"action", "version"}),
            "replace": ("PUT", matching, {"action", "version"}),
            # A patch merges with later versions, so it names its own in the body. If-Match would forbid that.
            "patch": ("PATCH", {}, {"action"}),
            "delete": ("DELETE", matching, {"action", "version", "fields"}),
        }[write.action]
        return self._channel.call(replace(OPERATIONS["write"], verb=verb), write, headers, implied)


class RemoteStore(Store):
    """One namespace on a server. Threads may share it."""

    observe = _sent(Store.observe)
    consolidate = _sent(Store.consolidate)
    recall = _sent(Store.recall)
    entity = _sent(Store.entity)
    memories = _sent(Store.memories)
    events = _sent(Store.events)
    status = _sent(Store.status)
    explain = _sent(Store.explain)
    conflicts = _sent(Store.conflicts)
    agents = _sent(Store.agents)
    retract = _sent(Store.retract)
    resolve = _sent(Store.resolve)
    merge = _sent(Store.merge)
    split = _sent(Store.split)
    rate = _sent(Store.rate)
    configure = _sent(Store.configure)
    forget = _sent(Store.forget)
    rebuild = _sent(Store.rebuild)
    verify = _sent(Store.verify)

    def __init__(self, location: str, namespace: str, token: str | None) -> None:
        self.namespace = namespace
        self._channel = Channel(location, namespace, token)
        self.records = Records(HttpRecordBackend(self._channel), "http")

    def observe_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Observation]:
        observations: list[Observation] = self._channel.call_many(
            OPERATIONS["observe"], list(check_rows(rows))
        )
        return observations

    def reembed(self, model: str | None = None) -> NoReturn:
        raise NotAllowed(
            "reembed chooses what the server downloads and runs; give it the database, not a URL"
        )

    def _restore(self, rows: object) -> NoReturn:
        raise NotAllowed("restoring a log writes in every agent's name; give import the database, not a URL")

    def close(self) -> None:
        self._channel.close()
