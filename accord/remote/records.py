"""The records' backend on a server. Plans, merge functions and renewals run on this side."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from accord.memory.leases import Grant
from accord.memory.records.requests import HeldLease, NewLease, Renewal, Write
from accord.remote.channel import Channel
from accord.wire.arguments import Nothing
from accord.wire.operations import ACQUIRE, RECORD_OPERATIONS, RELEASE, RENEW, WRITE, WRITE_VERBS, Operation


class HttpLeaseBackend:
    def __init__(self, channel: Channel) -> None:
        self._call: Callable[..., Any] = channel.call

    def acquire(self, name: str, holder: str, ttl: timedelta) -> Grant:
        grant: Grant = self._call(ACQUIRE, NewLease(name=name, agent=holder, ttl=ttl))
        return grant

    def renew(self, name: str, holder: str, token: int, ttl: timedelta) -> Grant:
        grant: Grant = self._call(RENEW, Renewal(name=name, agent=holder, lease=token, ttl=ttl))
        return grant

    def release(self, name: str, holder: str, token: int) -> bool:
        return bool(self._call(RELEASE, HeldLease(name=name, agent=holder, lease=token)))


class HttpRecordBackend:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.leases = HttpLeaseBackend(channel)
        for operation in RECORD_OPERATIONS:
            setattr(self, operation.name, partial(self._call, operation))

    def _call(self, operation: Operation, *request: Any) -> Any:
        return self._channel.call(operation, *request or [Nothing()])

    def write(self, write: Write) -> Any:
        # A patch merges with later versions, so it names its own in the body. If-Match would forbid that.
        conditions = {"create": {"if-none-match": "*"}, "patch": {}}
        headers = conditions.get(write.action, {"if-match": f'"{write.version}"'})
        operation = replace(WRITE, verb=WRITE_VERBS[write.action])
        implied = {"patch": {"action"}, "delete": {"action", "version", "fields"}}
        return self._channel.call(operation, write, headers, implied.get(write.action, {"action", "version"}))
