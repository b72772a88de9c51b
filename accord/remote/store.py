"""`Store`, with each operation sent to a server. What is built on those, such as `export`, is inherited."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, NoReturn, cast

from accord.memory.errors import NotAllowed
from accord.memory.inputs import checked
from accord.memory.observations import Observation
from accord.memory.observing import check_rows
from accord.memory.records.primitives import Primitives
from accord.records import Records
from accord.remote.channel import Channel
from accord.remote.records import RemoteRecords
from accord.store import Store
from accord.wire.operations import METHODS, OBSERVE, Operation


class RemoteStore(Store):
    """One namespace on a server. Threads may share it."""

    def __init__(self, location: str, namespace: str, token: str | None) -> None:
        self.namespace = namespace
        self._channel = Channel(location, namespace, token)
        self.records = Records(cast(Primitives, RemoteRecords(self._channel)), "http")

    def observe_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Observation]:
        seen: list[Observation] = self._channel.call_many(OBSERVE, list(check_rows(rows)))
        return seen

    def reembed(self, model: str | None = None) -> NoReturn:
        raise NotAllowed(
            "reembed chooses what the server downloads and runs; give it the database, not a URL"
        )

    def _restore(self, rows: object) -> NoReturn:
        raise NotAllowed("restoring a log writes in every agent's name; give import the database, not a URL")

    def close(self) -> None:
        self._channel.close()


def _sent(operation: Operation) -> Callable[..., Any]:
    local = getattr(Store, operation.name)
    signature = inspect.signature(local)
    gathered = [name for name, p in signature.parameters.items() if p.kind is p.VAR_KEYWORD]

    @wraps(local)
    def method(self: RemoteStore, *args: Any, **kwargs: Any) -> Any:
        given = signature.bind(self, *args, **kwargs).arguments
        del given["self"]
        for name in gathered:
            given |= given.pop(name, {})
        return self._channel.call(operation, checked(operation.arguments, given))

    return method


for _operation in METHODS:
    setattr(RemoteStore, _operation.name, _sent(_operation))
