"""Every call that crosses HTTP: its route, its arguments and what runs it.

The client checks the arguments too, since JSON cannot carry every bad value.
"""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import Field, StrictBool, model_validator

from accord.access import LEAST_ROLE
from accord.corrections import Configuring, Merging, Rating, Signed
from accord.forget import Erasure
from accord.memory.inputs import Input
from accord.memory.leases import Grant
from accord.memory.observations import position_of
from accord.memory.observe import NewObservation
from accord.memory.records import requests
from accord.memory.records.api import Records
from accord.memory.records.events import names_escalation
from accord.memory.records.requests import RecordBackend
from accord.memory.tokens import Role
from accord.projections.queries import Query, Statuses
from accord.store import Consolidation, Named, Store
from accord.threads import Pool

PREFIX = "/v1/{namespace}"
QUERY_VERBS = ("GET", "DELETE")
"""These take their arguments in the query, and the others in the body."""
MAX_BODY_BYTES = 32 * 2**20
TOO_LARGE = f"the request is larger than {MAX_BODY_BYTES // 2**20} MiB; send it in several batches"
MAX_PAGE = 10_000


class Nothing(Input):
    pass


class Identified(Input):
    id: str

    @model_validator(mode="before")
    @classmethod
    def _is_an_id(cls, values: dict[str, Any]) -> dict[str, Any]:
        position_of(values.get("id"))  # type: ignore[arg-type]
        return values


class Correction(Signed, Identified):
    pass


class Retraction(Correction):
    only_own: StrictBool = False


class Resolution(Signed):
    id: str

    @model_validator(mode="before")
    @classmethod
    def _is_an_id(cls, values: dict[str, Any]) -> dict[str, Any]:
        id: Any = values.get("id")
        if not names_escalation(id):
            position_of(id)
        return values


class Merge(Signed, Merging):
    pass


class Rate(Signed, Rating):
    pass


class Configure(Signed, Configuring):
    pass


class Page(Input):
    after: requests.Count = 0
    limit: int = Field(1000, strict=True, ge=1, le=MAX_PAGE)


class MemoryPage(Page):
    status: Statuses | None = None


@dataclass(frozen=True, kw_only=True)
class Operation:
    name: str
    verb: str
    path: str
    arguments: type[Input]
    returns: Any
    run: Callable[[Store, Any], Any]
    """Given the checked arguments."""
    description: str
    pool: Pool = "quick"
    status: int = 200

    @property
    def role(self) -> Role:
        return LEAST_ROLE[self.name]

    @property
    def paged(self) -> bool:
        return get_origin(self.returns) is Iterator

    @property
    def answer(self) -> Any:
        """The type of a response's body."""
        return list.__class_getitem__(get_args(self.returns)) if self.paged else self.returns


def _operation(function: Callable[..., Any], route: str, **rest: Any) -> Operation:
    verb, path = route.split()
    known = {"returns": get_type_hints(function)["return"], "description": inspect.getdoc(function) or ""}
    return Operation(name=function.__name__, verb=verb, path=path, **known | rest)


def _method(method: Callable[..., Any], route: str, model: type[Input], **rest: Any) -> Operation:
    """A method of `Store`, or of the object that `on` takes from a store."""
    names, on = model.model_fields.keys() - {"limit"}, rest.pop("on", lambda store: store)

    def run(store: Store, request: Input) -> Any:
        return getattr(on(store), method.__name__)(**{name: getattr(request, name) for name in names})

    return _operation(method, route, arguments=model, run=run, **rest)


def _backend(method: Callable[..., Any], route: str, description: str, **rest: Any) -> Operation:
    """A method of the records' backend, which takes its arguments as one checked value, if it has any."""
    models = [model for name, model in get_type_hints(method).items() if name != "return"]

    def run(store: Store, request: Input) -> Any:
        return getattr(store.records.backend, method.__name__)(*[request][: len(models)])

    model = models[0] if models else Nothing
    return _operation(method, route, arguments=model, run=run, description=description, **rest)


_ALL = (
    _method(Store.observe, "POST /observations", NewObservation, status=201),
    _method(Store.recall, "POST /recall", Query, pool="search"),
    _method(Store.events, "GET /events", Page),
    _method(Store.memories, "GET /memories", MemoryPage, pool="search"),
    _method(Store.explain, "GET /memories/{id}", Identified, pool="search"),
    _method(Store.entity, "GET /entities/{name}", Named, pool="search"),
    _method(Store.conflicts, "GET /conflicts", Nothing, pool="search"),
    _method(Store.agents, "GET /agents", Nothing, pool="search"),
    _method(Store.status, "GET /status", Nothing),
    _method(Store.consolidate, "POST /consolidate", Consolidation, pool="long"),
    _method(Store.retract, "POST /memories/{id}/retract", Retraction, pool="search"),
    _method(Store.forget, "POST /forget", Erasure, pool="long"),
    _method(Store.resolve, "POST /memories/{id}/resolve", Resolution, pool="search"),
    _method(Store.split, "POST /memories/{id}/split", Correction, pool="search"),
    _method(Store.merge, "POST /merge", Merge, pool="search"),
    _method(Store.rate, "PUT /agents/{name}", Rate, pool="search"),
    _method(Store.configure, "PUT /settings", Configure, pool="search"),
    _method(Store.rebuild, "POST /rebuild", Nothing, pool="long"),
    _method(Store.verify, "POST /verify", Nothing, pool="long"),
    # A record's name may hold slashes, so nothing follows it in a path.
    _backend(RecordBackend.get, "GET /records/{name}", "A record, or an old version of it."),
    _backend(RecordBackend.write, "PUT /records/{name}", "Create or replace a record."),
    _backend(RecordBackend.listing, "GET /records", "The records, by name."),
    _backend(RecordBackend.history, "GET /history/{name}", "A record's versions, oldest first."),
    _backend(RecordBackend.rules, "GET /rules", "The coupled groups and merge rules in force."),
    _backend(RecordBackend.declare, "POST /rules", "Put a rule in force, or with `drop` end it."),
    _backend(RecordBackend.escalations, "GET /escalations", "The open escalations, oldest first."),
    _backend(RecordBackend.escalate, "POST /escalations", "Leave a patch to a person.", status=201),
    _backend(RecordBackend.close, "DELETE /escalations/{id}", "Mark an escalation as dealt with."),
    _operation(
        Records.lease,
        "POST /leases/{name}",
        arguments=requests.NewLease,
        returns=Grant,
        run=lambda store, request: store.records.lease(**dict(request)).grant,
        description="Keep other writers out for `ttl` seconds. Pass the `token` as `lease` in writes.",
        status=201,
    ),
    _method(Records.renew, "PUT /leases/{name}", requests.Renewal, on=attrgetter("records")),
    _method(Records.release, "DELETE /leases/{name}", requests.HeldLease, on=attrgetter("records")),
)
OPERATIONS = {operation.name: operation for operation in _ALL}
