"""Records under HTTP's conditional requests. A record's entity tag is its version."""

import re
from typing import Any

from starlette.responses import Response

from accord.http.calls import Call, answer
from accord.http.refusals import Refusal
from accord.memory.errors import InvalidInput, NotFound
from accord.memory.inputs import checked
from accord.memory.records.requests import Lookup, Write
from accord.memory.records.values import Action, Conflict, Record

_TAG = re.compile(r'(W/)?"([^"]*)"')
_VERSION = re.compile(r"[1-9][0-9]{0,18}")
_NO_VERSION = 2**63 - 1
"""Stands for a tag that no version has, so that the refusal still says how the record stands."""


def get(call: Call) -> Response:
    record = call.store.records.backend.get(checked(Lookup, call.values(Lookup, {})))
    known = call.request.headers.get("if-none-match", "")
    if known == "*" or str(record.version) in (tag for _, tag in _TAG.findall(known)):
        return Response(status_code=304, headers=_tagged(record))
    return answer(record, headers=_tagged(record))


def put(call: Call) -> Response:
    values, headers = _values(call), call.request.headers
    if headers.get("if-none-match") != "*":
        return _strictly(call, _write("replace", values, _matched(call, values)))
    if "if-match" in headers:
        raise Refusal(412, InvalidInput("If-Match and If-None-Match cannot both hold; send one"))
    return _strictly(call, _write("create", values, values.get("version")))


def delete(call: Call) -> Response:
    values = _values(call)
    return _strictly(call, _write("delete", {"fields": {}} | values, _matched(call, values)))


def patch(call: Call) -> Response:
    values = _values(call)
    if "changes" in values and "fields" not in values:
        values["fields"] = values.pop("changes")
    values.setdefault("fields", {})
    if call.request.headers.get("if-match", "*") == "*" and values.get("version") is not None:
        return _written(call, _write("patch", values, values["version"]))
    # If-Match forbids a merge. Replacing that very version with its patched fields is just as strict.
    write = _write("patch", values, _matched(call, values))
    try:
        base = call.store.records.get(write.name, version=write.version).fields
    except NotFound:
        base = {}
    fields = {name: value for name, value in (base | write.fields).items() if name not in write.remove}
    return _strictly(call, _write("replace", values | {"fields": fields, "remove": []}, write.version))


def _values(call: Call) -> dict[str, Any]:
    values = call.signed(call.values(Write, call.body()))
    if "action" in values:
        raise InvalidInput("the method says what to do; leave action out")
    return values


def _write(action: Action, values: dict[str, Any], version: object) -> Write:
    return checked(Write, {"interface": "http", **values, "action": action, "version": version})


def _matched(call: Call, values: dict[str, Any]) -> int:
    """The version that If-Match names. `*` names none, and so could replace a change that was never seen."""
    header = call.request.headers.get("if-match", "*")
    if header == "*" and "if-none-match" not in call.request.headers:
        remedy = (
            'send the ETag that you read as If-Match, or If-None-Match: * to create, or "version" in a patch'
        )
        raise Refusal(428, InvalidInput(f"a write needs a precondition; {remedy}"))
    strong = [int(tag) for weak, tag in _TAG.findall(header) if not weak and _VERSION.fullmatch(tag)]
    version = min(max(strong, default=_NO_VERSION), _NO_VERSION)
    if len(strong) > 1 and (current := call.store.records.get(values["name"]).version) in strong:
        version = current
    if version != _NO_VERSION and values.get("version") not in (None, version):
        raise InvalidInput("If-Match and version name different versions; send one")
    return version


def _strictly(call: Call, write: Write) -> Response:
    try:
        return _written(call, write)
    except Conflict as conflict:
        if write.version == _NO_VERSION:
            conflict.read_version = 0
        raise Refusal(412, conflict) from None
    except NotFound as error:
        # Without its precondition a PUT would have created the record, so the precondition is at fault.
        raise Refusal(412 if call.request.method == "PUT" else 404, error) from None


def _written(call: Call, write: Write) -> Response:
    record = call.store.records.backend.write(write)
    return answer(record, 201 if write.action == "create" else 200, _tagged(record))


def _tagged(record: Record) -> dict[str, str]:
    return {"etag": f'"{record.version}"'}
