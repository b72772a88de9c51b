"""A route for each operation."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import FastAPI
from starlette.responses import Response

from accord.http import handlers, openapi, records
from accord.http.calls import Call, Door
from accord.memory.records.values import Record
from accord.wire import operations
from accord.wire.operations import GET_RECORD, OBSERVE, PREFIX, RECALL, WRITE, Operation

_MERGE_ONLY = ("remove", "merged_on", "remedy")
_PATCH = (
    "Set `fields` and drop `remove`. With `version` it merges, or answers 409. With If-Match it is strict."
)


def add_operations(app: FastAPI, door: Door) -> None:
    add = partial(_add, app, door)
    leases = operations.ACQUIRE, operations.RENEW, operations.RELEASE
    by_get = replace(RECALL, verb="GET", name="recall_by_get")
    for operation in (*operations.METHODS, by_get, *operations.RECORD_OPERATIONS, *leases):
        if operation is not GET_RECORD:
            add(operation, partial(handlers.run, operation))

    add(GET_RECORD, records.get, headers=["If-None-Match"], also={304: {"description": "Not changed."}})
    created = {201: {"description": "Created, under If-None-Match: *.", "model": Record}}
    add(WRITE, records.put, ["action", "version", *_MERGE_ONLY], ["If-Match", "If-None-Match"], created)
    add(
        replace(WRITE, verb="PATCH", name="patch", description=_PATCH),
        records.patch,
        ["action"],
        ["If-Match"],
    )
    delete = replace(WRITE, verb="DELETE", name="delete", description="Delete a record. Its history stays.")
    add(delete, records.delete, ["action", "version", "fields", *_MERGE_ONLY], ["If-Match"])


def _add(
    app: FastAPI,
    door: Door,
    operation: Operation,
    handle: Callable[[Call], Response],
    omit: Collection[str] = (),
    headers: Collection[str] = (),
    also: dict[int, Any] | None = None,
) -> None:
    path, answer = PREFIX + operation.path, operation.answer
    described = openapi.describe(operation.verb, path, operation.arguments, omit, headers)
    if operation is OBSERVE:
        openapi.or_a_list(described)
        answer = answer | list.__class_getitem__(answer)
    app.add_api_route(
        path.replace("{name}", "{name:path}"),
        door.endpoint(operation.role, operation.pool, handle),
        methods=[operation.verb],
        name=operation.name,
        operation_id=operation.name,
        description=operation.description,
        status_code=operation.status,
        response_model=None if answer is type(None) else answer,
        responses={**openapi.PROBLEMS, **(also or {})},  # type: ignore[dict-item]
        openapi_extra=described | {"x-role": operation.role},
    )
