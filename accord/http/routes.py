"""A route for each operation."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from fastapi import FastAPI
from starlette.responses import Response

from accord.http import records
from accord.http.endpoints import Call, add_endpoint, answer
from accord.memory.errors import InvalidInput
from accord.memory.events import Event
from accord.memory.observations import Observation, position_of
from accord.memory.records.requests import digest
from accord.memory.records.values import Record
from accord.wire.operations import OPERATIONS, PREFIX, Operation

_MERGE_ONLY = ("remove", "merged_on", "remedy")
_OBSERVE = OPERATIONS["observe"]


def add_operations(app: FastAPI) -> None:
    def add(call: str, handle: Callable[[Call], Response] | None = None, **options: Any) -> None:
        operation = OPERATIONS[call]
        usual = {
            name: getattr(operation, name)
            for name in ("verb", "name", "role", "pool", "arguments", "description")
        }
        usual |= {"status_code": operation.status, "response_model": operation.answer}
        add_endpoint(
            app, path=PREFIX + operation.path, handle=handle or partial(_run, operation), **usual | options
        )

    for call in OPERATIONS:
        if call not in ("observe", "get", "write"):
            add(call)
    add("recall", verb="GET", name="recall_by_get")
    add("observe", _observe, batch=True, response_model=Observation | list[Observation])
    add("get", records.get, headers=["if_none_match"], responses={304: {"description": "Not changed."}})
    add(
        "write",
        records.put,
        omit=["action", "version", *_MERGE_ONLY],
        headers=["if_match", "if_none_match"],
        responses={201: {"description": "Created, under If-None-Match: *.", "model": Record}},
    )
    matched = partial(add, "write", headers=["if_match"])
    matched(records.patch, verb="PATCH", name="patch", description=records.patch.__doc__, omit=["action"])
    omit = ["action", "version", "fields", *_MERGE_ONLY]
    matched(records.delete, verb="DELETE", name="delete", description=records.delete.__doc__, omit=omit)


def _run(operation: Operation, call: Call) -> Response:
    values = call.caller.restrict(operation.name, operation.arguments, call.values)
    request = call.checked(operation.arguments, values)
    result = operation.run(call.caller.store, request)
    return (
        _page(call, result, dict(request)["limit"]) if operation.paged else answer(result, operation.status)
    )


def _observe(call: Call) -> Response:
    if not isinstance(call.body, list):
        return _run(_OBSERVE, call)
    if shared := call.values.keys() - {"key"}:
        raise InvalidInput(f"{min(shared)!r:.60} cannot stand in the URL of a batch; put it in each row")
    rows = [call.caller.signed(row) if isinstance(row, dict) else row for row in call.body]
    if (key := call.values.get("key")) is not None:
        for number, row in enumerate(rows):
            if isinstance(row, dict) and row.get("key") is None:
                row["key"] = digest(key, number) if number else key
    return answer(call.caller.store.observe_many(rows), _OBSERVE.status)


def _page(call: Call, items: Any, limit: int) -> Response:
    page = list(islice(items, limit + 1))
    if len(page) <= limit:
        return answer(page)
    last = page[limit - 1]
    after = last.position if isinstance(last, Event) else position_of(last.id)
    following = call.request.url.include_query_params(after=after)
    return answer(page[:limit], headers={"link": f'<{following.path}?{following.query}>; rel="next"'})
