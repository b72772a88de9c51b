"""Turns a file's rows, Accord's own or another memory's, into the arguments of `observe`."""

from collections.abc import Callable, Iterator
from typing import Any

from accord.memory.observe import NewObservation
from accord.transfer import cells
from accord.transfer.sources import Cells, heading

Row = dict[str, Any]

# In order of preference. A column that is not chosen is kept as metadata, like any other.
SYNONYMS = {
    "text": ("text", "observation", "note", "content", "memory"),
    "agent": ("agent", "agent_id", "author"),
    "observed_at": ("observed_at", "timestamp", "created_at", "date"),
    "tags": ("tags", "tag"),
}
_FROM_TEXT: dict[str, Callable[[str], object]] = {
    "confidence": cells.fraction,
    "tags": cells.listed,
    "derived_from": cells.listed,
    "metadata": cells.json_value,
    "claim": cells.json_value,
}
_CLAIM = ("subject", "attribute", "value")


def observations(row: object, agent: str | None, day_first: bool | None) -> Iterator[Row]:
    """`agent` is for rows that name none. Raises ValueError, with the field's name first."""
    if not isinstance(row, dict):
        raise ValueError(f"expected an object, not {type(row).__name__}")
    for found in _translate(row, agent):
        for name in ("observed_at", "expires_at"):
            if found.get(name) is not None:
                found[name] = _converted(name, lambda value: cells.instant(value, day_first), found[name])
        yield found


def _translate(row: Row, agent: str | None) -> Iterator[Row]:
    if {"name", "entityType"} <= row.keys():
        yield from _entity(row, agent or "mcp-memory")
    elif {"from", "relationType", "to"} <= row.keys():
        yield _relation(row["from"], row["relationType"], row["to"], agent or "mcp-memory")
    elif {"source", "relationship"} <= row.keys() and "text" not in row:
        yield _relation(
            row["source"], row["relationship"], row.get("target", row.get("destination")), agent or "mem0"
        )
    elif {"id", "memory"} <= row.keys() and not isinstance(row, Cells):
        yield _mem0(row, agent)
    else:
        yield _accord_row(row, agent)


def _accord_row(row: Row, agent: str | None) -> Row:
    rest = {name: value for name, value in row.items() if value is not None}
    names = {heading(name): name for name in reversed(rest)}
    found: Row = {"agent": agent}
    for field in NewObservation.model_fields:
        if name := next(
            (names[synonym] for synonym in SYNONYMS.get(field, [field]) if synonym in names), None
        ):
            value = rest.pop(name)
            as_text = field in _FROM_TEXT and isinstance(value, str)
            found[field] = _converted(field, _FROM_TEXT[field], value) if as_text else value
    if "claim" not in found and names.keys() >= set(_CLAIM):
        found["claim"] = [rest.pop(names[part]) for part in _CLAIM]
    return found | {"metadata": _merged_metadata(found.get("metadata"), rest)}


def _entity(row: Row, agent: str) -> Iterator[Row]:
    name, kind, notes = row["name"], row["entityType"], row.get("observations") or []
    if not isinstance(notes, list) or not all(isinstance(text, str) for text in (name, kind, *notes)):
        raise ValueError("an entity's name, entityType and observations must be text")
    shared = {"agent": agent, "metadata": {"entity": name, "entity_type": kind}}
    if kind.strip():
        yield {"text": f"{name} is of type {kind}", "claim": _many_valued_claim(name, "type", kind), **shared}
    for note in filter(str.strip, notes):
        # The server keeps the subject outside the note, where a search would not see it.
        yield {"text": note if note.startswith(f"{name} ") else f"{name}: {note}", **shared}


def _relation(subject: object, relation: object, value: object, agent: str) -> Row:
    text = f"{subject} {str(relation).replace('_', ' ')} {value}"
    return {"text": text, "agent": agent, "claim": _many_valued_claim(subject, relation, value)}


def _mem0(row: Row, agent: str | None) -> Row:
    rest = {name: value for name, value in row.items() if value is not None and name != "hash"}
    text, user, own = rest.pop("memory", None), rest.get("user_id"), rest.pop("metadata", None)
    return {
        "text": text,
        "agent": rest.pop("agent_id", None) or agent or user or "mem0",
        "session": rest.pop("run_id", None),
        "observed_at": rest.pop("updated_at", None) or rest.pop("created_at", None),
        "tags": rest.pop("categories", None),
        # mem0 writes "Lives in Oslo" with no subject. The claim keeps one user's from replacing another's.
        "claim": _many_valued_claim(user, "memory", text) if user else None,
        "metadata": _merged_metadata(
            own, {f"mem0_{name}" if name == "id" else name: value for name, value in rest.items()}
        ),
    }


def _many_valued_claim(subject: object, attribute: object, value: object) -> Row:
    return {"subject": subject, "attribute": attribute, "value": value, "many": True}


def _merged_metadata(metadata: object, others: Row) -> object:
    """The row's metadata with the fields that have no place of their own, so that none is dropped."""
    if not isinstance(metadata, dict):
        return others if metadata is None else metadata
    if twice := [name for name in others if metadata.get(name, others[name]) != others[name]]:
        raise ValueError(f"{twice[0]!r} is both a field and a key of metadata; rename one")
    return metadata | others


def _converted(field: str, convert: Callable[[Any], object], value: object) -> object:
    if isinstance(value, str) and value.lower() in cells.BLANKS:
        return None
    try:
        return convert(value)
    except ValueError as error:
        error.args = (f"{field} {error}",)
        raise
