"""Every call that crosses HTTP: its route, the least role that may make it, and what runs it."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_origin, get_type_hints

from accord.forget import Erasure
from accord.memory.inputs import Input
from accord.memory.leases import Grant
from accord.memory.observe import NewObservation
from accord.memory.records import requests
from accord.memory.records.api import Records
from accord.memory.records.requests import RecordBackend
from accord.memory.tokens import Role
from accord.projections.queries import Query
from accord.store import Consolidation, Named, Store
from accord.threads import Pool
from accord.wire import arguments

PREFIX = "/v1/{namespace}"


@dataclass(frozen=True, kw_only=True)
class Operation:
    name: str
    verb: str
    path: str
    role: Role
    arguments: type[Input]
    returns: Any
    run: Callable[[Store, Any], Any]
    """Given the checked arguments."""
    description: str
    pool: Pool = "quick"
    status: int = 200

    @property
    def signed(self) -> bool:
        """Whether `agent` says who is writing. In a read, it is a filter."""
        return self.role != "reader" and "agent" in self.arguments.model_fields

    @property
    def paged(self) -> bool:
        return get_origin(self.returns) is Iterator

    @property
    def answer(self) -> Any:
        """The type of a response's body."""
        return list.__class_getitem__(get_args(self.returns)) if self.paged else self.returns


def _operation(function: Callable[..., Any], route: str, role: Role, **rest: Any) -> Operation:
    verb, path = route.split()
    known = {"returns": get_type_hints(function)["return"], "description": inspect.getdoc(function) or ""}
    return Operation(name=function.__name__, verb=verb, path=path, role=role, **known | rest)


def _method(method: Callable[..., Any], route: str, role: Role, model: type[Input], **rest: Any) -> Operation:
    """A method of `Store`, or with `on` of something that belongs to one."""
    names, on = model.model_fields.keys() - {"limit"}, rest.pop("on", lambda store: store)

    def run(store: Store, asked: Input) -> Any:
        return getattr(on(store), method.__name__)(**{name: getattr(asked, name) for name in names})

    return _operation(method, route, role, arguments=model, run=run, **rest)


def _record_operation(
    method: Callable[..., Any], route: str, role: Role, description: str, **rest: Any
) -> Operation:
    """One of the records' backend, which takes its arguments as one checked value, if it has any."""
    models = [model for name, model in get_type_hints(method).items() if name != "return"]

    def run(store: Store, asked: Input) -> Any:
        return getattr(store.records.backend, method.__name__)(*[asked][: len(models)])

    model = models[0] if models else arguments.Nothing
    return _operation(method, route, role, arguments=model, run=run, description=description, **rest)


def _records(store: Store) -> Records:
    return store.records


OBSERVE = _method(Store.observe, "POST /observations", "agent", NewObservation, status=201)
EVENTS = _method(Store.events, "GET /events", "reader", arguments.Page)
RECALL = _method(Store.recall, "POST /recall", "reader", Query, pool="search")
METHODS = (
    OBSERVE,
    RECALL,
    EVENTS,
    _method(Store.memories, "GET /memories", "reader", arguments.MemoryPage, pool="search"),
    _method(Store.explain, "GET /memories/{id}", "reader", arguments.Identified, pool="search"),
    _method(Store.entity, "GET /entities/{name}", "reader", Named, pool="search"),
    _method(Store.conflicts, "GET /conflicts", "reader", arguments.Nothing, pool="search"),
    _method(Store.agents, "GET /agents", "reader", arguments.Nothing, pool="search"),
    _method(Store.status, "GET /status", "reader", arguments.Nothing),
    _method(Store.consolidate, "POST /consolidate", "agent", Consolidation, pool="long"),
    _method(Store.retract, "POST /memories/{id}/retract", "agent", arguments.Retraction, pool="search"),
    _method(Store.forget, "POST /forget", "agent", Erasure, pool="long"),
    _method(Store.resolve, "POST /memories/{id}/resolve", "operator", arguments.Resolution, pool="search"),
    _method(Store.split, "POST /memories/{id}/split", "operator", arguments.Correction, pool="search"),
    _method(Store.merge, "POST /merge", "operator", arguments.Merge, pool="search"),
    _method(Store.rate, "PUT /agents/{name}", "operator", arguments.Rate, pool="search"),
    _method(Store.configure, "PUT /settings", "operator", arguments.Configure, pool="search"),
    _method(Store.rebuild, "POST /rebuild", "operator", arguments.Nothing, pool="long"),
    _method(Store.verify, "POST /verify", "operator", arguments.Nothing, pool="long"),
)

# A record's name may hold slashes, so nothing follows it in a path.
GET_RECORD = _record_operation(
    RecordBackend.get, "GET /records/{name}", "reader", "A record, or an old version of it."
)
RECORD_OPERATIONS = (
    GET_RECORD,
    _record_operation(RecordBackend.listing, "GET /records", "reader", "The records, by name."),
    _record_operation(
        RecordBackend.history, "GET /history/{name}", "reader", "A record's versions, oldest first."
    ),
    _record_operation(
        RecordBackend.rules, "GET /rules", "reader", "The coupled groups and merge rules in force."
    ),
    _record_operation(
        RecordBackend.declare, "POST /rules", "agent", "Put a rule in force, or with `drop` end it."
    ),
    _record_operation(
        RecordBackend.escalations, "GET /escalations", "reader", "The open escalations, oldest first."
    ),
    _record_operation(
        RecordBackend.escalate, "POST /escalations", "agent", "Leave a patch to a person.", status=201
    ),
    _record_operation(
        RecordBackend.close, "DELETE /escalations/{id}", "operator", "Mark an escalation as dealt with."
    ),
)

ACQUIRE = _operation(
    Records.lease,
    "POST /leases/{name}",
    "agent",
    arguments=requests.NewLease,
    returns=Grant,
    run=lambda store, asked: store.records.lease(**dict(asked)).grant,
    description="Keep a record's other writers out for `ttl` seconds. Pass the `token` as `lease` in writes.",
    status=201,
)
RENEW = _method(Records.renew, "PUT /leases/{name}", "agent", requests.Renewal, on=_records)
RELEASE = _method(Records.release, "DELETE /leases/{name}", "agent", requests.HeldLease, on=_records)

WRITE = _record_operation(RecordBackend.write, "PUT /records/{name}", "agent", "Create or replace a record.")
WRITE_VERBS = {"create": "PUT", "replace": "PUT", "patch": "PATCH", "delete": "DELETE"}
