"""Describes a route for the OpenAPI document, from the model that checks its arguments."""

import re
from collections.abc import Collection
from typing import Any

from accord.memory.inputs import Input
from accord.wire.problems import MEDIA_TYPE

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_HEADERS = {
    "If-Match": '^"[0-9]+"$',
    "If-None-Match": '^([*]|"[0-9]+")$',
    "Idempotency-Key": "^[!-~]{1,256}$",
}
_PROBLEM = {
    "type": "object",
    "description": "RFC 9457. `error` names the class. A conflict adds `version`, `changed` and more.",
    "properties": {
        **dict.fromkeys(("type", "title", "detail", "error"), _TEXT),
        "status": {"type": "integer"},
    },
    "required": ["title", "status", "detail", "error"],
}
_REFUSED = {
    "description": "Refused, and nothing was written.",
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}
PROBLEMS: dict[int | str, Schema] = {
    "4XX": _REFUSED,
    503: _REFUSED | {"description": "A database or model failed."},
}


def complete(document: Schema) -> Schema:
    components = document.setdefault("components", {})
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components.setdefault("schemas", {})["Problem"] = _PROBLEM
    return document


def describe(
    verb: str, path: str, model: type[Input], omit: Collection[str] = (), headers: Collection[str] = ()
) -> Schema:
    schema = model.model_json_schema()
    fields = {name: _plain(field, schema) for name, field in schema["properties"].items() if name not in omit}
    # The token decides the agent.
    required = [name for name in schema.get("required", ()) if name in fields and name != "agent"]
    in_path = re.findall(r"{(\w+)}", path)
    parameters = [_parameter(name, "path", fields.pop(name, _TEXT), True) for name in in_path]
    parameters += [
        _parameter(name, "header", _TEXT | {"pattern": _HEADERS[name]})
        for name in (*headers, *["Idempotency-Key"] * ("key" in fields))
    ]
    described: Schema = {"security": [{"token": []}], "parameters": parameters}
    if verb in ("GET", "DELETE"):
        parameters += [_parameter(name, "query", field, name in required) for name, field in fields.items()]
    elif fields:
        required = [name for name in required if name in fields]
        body = {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
        described["requestBody"] = {
            "required": bool(required),
            "content": {"application/json": {"schema": body}},
        }
    return described


def or_a_list(described: Schema) -> None:
    content = described["requestBody"]["content"]["application/json"]
    content["schema"] = {"oneOf": [content["schema"], {"type": "array", "items": content["schema"]}]}


def _parameter(name: str, place: str, schema: Schema, required: bool = False) -> Schema:
    kinds = [kind for kind in schema.get("anyOf", [schema]) if kind.get("type") != "null"]
    schema = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    is_json = schema.get("type") == "object"
    typed = {"content": {"application/json": {"schema": schema}}} if is_json else {"schema": schema}
    return {"name": name, "in": place, "required": required, **typed}


def _plain(schema: Any, root: Schema) -> Any:
    """Without references, and with durations as Accord writes them."""
    if isinstance(schema, list):
        return [_plain(item, root) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _plain(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if schema.get("format") == "duration":
        return {"type": ["number", "string"], "description": "Seconds, or text such as 30s, 5m or 2h."}
    return {name: _plain(value, root) for name, value in schema.items()}
