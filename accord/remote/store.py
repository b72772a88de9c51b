"""A `Store` that sends each operation to a server."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, Concatenate, NoReturn, ParamSpec, TypeVar, cast

from accord.memory.errors import NotAllowed
from accord.memory.inputs import checked
from accord.memory.observations import Observation
from accord.memory.observe import check_rows
from accord.memory.records.api import Records
from accord.memory.records.requests import RecordBackend
from accord.remote.channel import Channel
from accord.remote.records import HttpRecordBackend
from accord.store import Store
from accord.wire.operations import METHODS, OBSERVE

P = ParamSpec("P")
T = TypeVar("T")


def _sent(declared: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T]:
    """A method of the protocol, as a call of the operation that has its name."""
    (operation,) = (operation for operation in METHODS if operation.name == declared.__name__)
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
        self.records = Records(cast(RecordBackend, HttpRecordBackend(self._channel)), "http")

    def observe_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Observation]:
        observations: list[Observation] = self._channel.call_many(OBSERVE, list(check_rows(rows)))
        return observations

    def reembed(self, model: str | None = None) -> NoReturn:
        raise NotAllowed(
            "reembed chooses what the server downloads and runs; give it the database, not a URL"
        )

    def _restore(self, rows: object) -> NoReturn:
        raise NotAllowed("restoring a log writes in every agent's name; give import the database, not a URL")

    def close(self) -> None:
        self._channel.close()
