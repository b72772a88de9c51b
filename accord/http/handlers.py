"""Runs an operation for a caller."""

from itertools import islice
from typing import Any

from starlette.responses import Response

from accord.http.calls import Call, answer
from accord.memory.errors import InvalidInput
from accord.memory.events import Event
from accord.memory.inputs import checked
from accord.memory.observations import position_of
from accord.memory.records.requests import digest
from accord.wire.operations import OBSERVE, Operation


def run(operation: Operation, call: Call) -> Response:
    body = call.body()
    if operation is OBSERVE and isinstance(body, list):
        return _observe_many(call, body)
    values = call.values(operation.arguments, body)
    if operation.signed:
        values = call.signed(values)
    if "only_own" in operation.arguments.model_fields and call.token.role != "operator":
        values["only_own"] = True
    asked = checked(operation.arguments, values)
    result = operation.run(call.store, asked)
    return _page(call, result, dict(asked)["limit"]) if operation.paged else answer(result, operation.status)


def _observe_many(call: Call, rows: list[Any]) -> Response:
    shared = call.values(OBSERVE.arguments, {})
    key = shared.pop("key", None)
    if shared:
        raise InvalidInput(f"{min(shared)!r:.60} cannot stand in the URL of a batch; put it in each row")
    rows = [call.signed(row) if isinstance(row, dict) else row for row in rows]
    if key is not None:
        for number, row in enumerate(rows):
            if isinstance(row, dict) and row.get("key") is None:
                row["key"] = digest(key, number) if number else key
    return answer(call.store.observe_many(rows), OBSERVE.status)


def _page(call: Call, items: Any, limit: int) -> Response:
    page = list(islice(items, limit + 1))
    if len(page) <= limit:
        return answer(page)
    last = page[limit - 1]
    after = last.position if isinstance(last, Event) else position_of(last.id)
    following = call.request.url.include_query_params(after=after)
    return answer(page[:limit], headers={"link": f'<{following.path}?{following.query}>; rel="next"'})
