"""Records under HTTP's conditional requests. A record's entity tag is its version."""

import re
from typing import Any

from starlette.responses import Response

from accord.http.endpoints import Call, answer
from accord.http.errors import HttpError
from accord.memory.errors import InvalidInput, NotFound
from accord.memory.records.requests import Lookup, Write
from accord.memory.records.values import Action, Conflict, Record

_TAG = re.compile(r'(W/)?"([^"]*)"')
_VERSION = re.compile(r"[1-9][0-9]{0,18}")
_NO_VERSION = 2**63 - 1
"""Stands for a tag that no version has, so that the refusal still says how the record stands."""


def get(call: Call) -> Response:
    record = call.caller.store.records.backend.get(call.checked(Lookup, call.values))
    known = call.request.headers.get("if-none-match", "")
    if known == "*" or str(record.version) in (tag for _, tag in _TAG.findall(known)):
        return Response(status_code=304, headers=_etag(record))
    return answer(record, headers=_etag(record))


def put(call: Call) -> Response:
    values, headers = _values(call), call.request.headers
    if headers.get("if-none-match") != "*":
        return _write_strictly(call, _request(call, "replace", values))
    if "if-match" in headers:
        raise HttpError(412, InvalidInput("If-Match and If-None-Match cannot both hold; send one"))
    return _write_strictly(call, _request(call, "create", values, if_match=False))


def delete(call: Call) -> Response:
    """Delete a record. Its history stays."""
    return _write_strictly(call, _request(call, "delete", {"fields": {}} | _values(call)))


def patch(call: Call) -> Response:
    """Set `fields` and drop `remove`. With `version` it merges or answers 409. With If-Match it is strict."""
    values = _values(call)
    if "fields" not in values:
        values["fields"] = values.pop("changes", {})
    if call.request.headers.get("if-match", "*") == "*" and values.get("version") is not None:
        return _write(call, _request(call, "patch", values, if_match=False))
    # If-Match forbids a merge. Replacing that very version with its patched fields is just as strict.
    write = _request(call, "patch", values)
    try:
        base = call.caller.store.records.get(write.name, version=write.version).fields
    except NotFound:
        base = {}
    fields = {name: value for name, value in (base | write.fields).items() if name not in write.remove}
    values |= {"fields": fields, "remove": [], "version": write.version}
    return _write_strictly(call, _request(call, "replace", values, if_match=False))


def _values(call: Call) -> dict[str, Any]:
    values = call.caller.restrict("write", Write, call.values)
    if "action" in values:
        raise InvalidInput("the method says what to do; leave action out")
    return values


def _request(call: Call, action: Action, values: dict[str, Any], *, if_match: bool = True) -> Write:
    version = _if_match_version(call, values) if if_match else values.get("version")
    return call.checked(Write, {"interface": "http", **values, "action": action, "version": version})


def _if_match_version(call: Call, values: dict[str, Any]) -> int:
    """The version that If-Match names. `*` names none, and so could replace a change that was never seen."""
    header = call.request.headers.get("if-match", "*")
    if header == "*" and "if-none-match" not in call.request.headers:
        remedy = (
            'send the ETag that you read as If-Match, or If-None-Match: * to create, or "version" in a patch'
        )
        raise HttpError(428, InvalidInput(f"a write needs a precondition; {remedy}"))
    strong = [int(tag) for weak, tag in _TAG.findall(header) if not weak and _VERSION.fullmatch(tag)]
    version = min(max(strong, default=_NO_VERSION), _NO_VERSION)
    if len(strong) > 1 and (current := call.caller.store.records.get(values["name"]).version) in strong:
        version = current
    if version != _NO_VERSION and values.get("version") not in (None, version, str(version)):
        raise InvalidInput("If-Match and version name different versions; send one")
    return version


def _write_strictly(call: Call, write: Write) -> Response:
    """A conflict here is a failed precondition."""
    try:
        return _write(call, write)
    except Conflict as conflict:
        if write.version == _NO_VERSION:
            conflict.read_version = 0
        raise HttpError(412, conflict) from None
    except NotFound as error:
        # Without its precondition a PUT would have created the record, so the precondition is at fault.
        raise HttpError(412 if call.request.method == "PUT" else 404, error) from None


def _write(call: Call, write: Write) -> Response:
    record = call.caller.store.records.backend.write(write)
    return answer(record, 201 if write.action == "create" else 200, _etag(record))


def _etag(record: Record) -> dict[str, str]:
    return {"etag": f'"{record.version}"'}
