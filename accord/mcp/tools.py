"""The tools. A docstring is what the model reads, and a class's fields are the tool's arguments."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

from pydantic import Field

from accord.lanes import Lane
from accord.mcp.echoes import Echoes
from accord.memory.errors import KeyReused, NotFound
from accord.memory.inputs import Input, Text
from accord.memory.tokens import Role
from accord.projections.prompts import render
from accord.records import Records
from accord.store import Store

_echoes = Echoes()

Id = Annotated[str, Field(description="A memory's id (m…) or an observation's (o…).")]
RecordName = Annotated[str, Field(description="Such as tickets/42.")]
Held = Annotated[int | None, Field(description="The token from lease_record, if you hold the lease.")]


@dataclass(frozen=True)
class Caller:
    store: Store
    agent: str
    role: Role

    @property
    def reader(self) -> tuple[str, str]:
        return self.store.namespace, self.agent

    @property
    def records(self) -> Records:
        return self.store.records.via("mcp")


@dataclass(frozen=True)
class Answer:
    value: object
    text: str | None = None
    """For the model, where it reads better than the value's JSON."""


class Tool(Input):
    """The store checks the arguments again, so the types here only have to describe them."""

    role: ClassVar[Role] = "reader"
    lane: ClassVar[Lane] = "quick"

    def run(self, caller: Caller) -> Answer:
        raise NotImplementedError

    def given(self, *but: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set.difference(but)}


class Observe(Tool):
    """Store one fact in the memory that all agents share. Write a sentence that stands alone, with names
    in place of pronouns. When the fact gives something's attribute a value, add `claim`: it lets the memory
    detect contradictions exactly. To correct a fact, observe the new value. Do not store what you recalled.
    """

    role = "agent"
    text: Text = Field(description="Such as: The billing-db pool holds 100 connections.")
    claim: Any = Field(
        None,
        description='The fact\'s structure, such as {"subject": "billing-db", "attribute": "pool size", '
        '"value": 100}. Set "many" if the attribute takes several values at once.',
        json_schema_extra={
            "type": "object",
            "properties": {
                "subject": {"type": "string"},
                "attribute": {"type": "string"},
                "value": {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean")]},
                "many": {"type": "boolean"},
            },
            "required": ["subject", "attribute", "value"],
        },
    )
    confidence: float | None = Field(None, strict=True, description="From 0 to 1. Give it only if unsure.")
    observed_at: str | None = Field(None, description="ISO 8601, if it was not just now.")
    expires_at: str | None = Field(None, description="ISO 8601, for a passing fact such as a running deploy.")
    tags: list[str] | None = None
    metadata: dict[str, Any] | None = None
    session: str | None = Field(None, description="The run or conversation.")
    derived_from: list[str] | None = Field(None, description="Ids of memories that this only restates.")
    checked_myself: bool = Field(False, description="True if you recalled this and then saw it first-hand.")
    key: str | None = Field(None, description="Any unique text. It makes a retry safe.")

    def run(self, caller: Caller) -> Answer:
        observe = partial(caller.store.observe, **self.given("checked_myself"), agent=caller.agent)
        source = (
            None if self.checked_myself or self.derived_from else _echoes.source(caller.reader, self.text)
        )
        if source:
            # The source may have been forgotten, or this may retry a call from before it was recalled.
            with suppress(NotFound, KeyReused):
                return Answer(observe(derived_from=[source]))
        return Answer(observe())


class Recall(Tool):
    """Search the shared memory. Do so before you act on something that another agent may know. Hits come best
    first, with confidence, age and sources. A disputed hit has a rival: weigh both, or check for yourself."""

    lane = "search"
    query: str = Field(description="A question or a few words.")
    k: int | None = Field(None, strict=True, description="The most hits. 10 by default.")
    max_tokens: int | None = Field(None, strict=True, description="A budget for the answer.")
    as_of: str | None = Field(None, description="ISO 8601: what was true then.")
    since: str | None = Field(None, description="ISO 8601: only what was observed then or later.")
    until: str | None = Field(None, description="ISO 8601: only what was observed then or earlier.")
    agent: str | None = Field(None, description="Only what this agent observed.")
    session: str | None = None
    tags: list[str] | None = Field(None, description="Only notes with all of these.")
    where: dict[str, Any] | None = Field(None, description='On metadata, such as {"size": {"$gte": 10}}.')
    min_confidence: float | None = Field(None, strict=True)

    def run(self, caller: Caller) -> Answer:
        hits = caller.store.recall(**self.given())
        _echoes.give(caller.reader, hits)
        return Answer({"memories": hits}, render(hits))


class Explain(Tool):
    """Why a memory is believed: who said it and when, how reliable they are, its rivals and its past."""

    lane = "search"
    id: Id

    def run(self, caller: Caller) -> Answer:
        story = caller.store.explain(self.id)
        _echoes.give(caller.reader, story.timeline)
        return Answer(story)


class Entity(Tool):
    """Everything believed about one named thing, such as a service or a person, and what it is linked to."""

    lane = "search"
    name: str = Field(description="Such as billing-db.")

    def run(self, caller: Caller) -> Answer:
        entity = caller.store.entity(self.name)
        _echoes.give(caller.reader, entity.memories)
        linked = [neighbour.name for neighbour in entity.neighbours]
        return Answer(entity, render(entity.memories) + f"\nLinked to: {linked}" * bool(linked))


class Retract(Tool):
    """Take back something that you observed and that was never true. If it has only changed, observe the new
    value instead. To contest another agent's note, observe what you saw."""

    role, lane = "agent", "search"
    id: Id

    def run(self, caller: Caller) -> Answer:
        return Answer(caller.store.retract(self.id, agent=caller.agent, only_own=caller.role != "operator"))


class ReadRecord(Tool):
    """Read a record: named state that agents edit in place, such as a ticket or a plan. Keep its `version`
    for patch_record."""

    name: RecordName

    def run(self, caller: Caller) -> Answer:
        return Answer(caller.records.get(self.name))


class ListRecords(Tool):
    """List records by name. If `limit` of them come back, ask again with the last name as `after`."""

    prefix: str = ""
    after: str | None = None
    limit: int = Field(50, strict=True)

    def run(self, caller: Caller) -> Answer:
        return Answer({"records": caller.records.list(self.prefix, after=self.after, limit=self.limit)})


class CreateRecord(Tool):
    """Create a record. If it exists, the result is a conflict that gives its fields and version."""

    role = "agent"
    name: RecordName
    fields: dict[str, Any]

    def run(self, caller: Caller) -> Answer:
        return Answer(caller.records.create(self.name, self.fields, agent=caller.agent))


class PatchRecord(Tool):
    """Change some fields of a record that you have read. Others' changes to other fields are kept. If someone
    has changed the same field, nothing is written and the result is a conflict with the current values:
    decide again in their light, then patch with the `version` that it gives."""

    role = "agent"
    name: RecordName
    version: int = Field(strict=True, description="The version that you read.")
    changes: dict[str, Any] | None = Field(None, description="Only the fields to set.")
    remove: list[str] | None = Field(None, description="Fields to drop.")
    read_at: str | None = Field(None, description="As read_record gave it.")
    lease: Held = None
    key: str | None = Field(None, description="Any unique text. It makes a retry safe.")

    def run(self, caller: Caller) -> Answer:
        return Answer(caller.records.patch(**self.given(), agent=caller.agent))


class LeaseRecord(Tool):
    """Keep other agents from writing a record while you do slow work on it. Pass the result's `token` as
    `lease` to patch_record, and to this tool to renew the lease or, with `release`, to end it."""

    role = "agent"
    name: RecordName
    ttl: float = Field(60, description="Seconds until it ends by itself.")
    lease: Held = None
    release: bool = False

    def run(self, caller: Caller) -> Answer:
        records, held = caller.records, self.lease
        if self.release:
            return Answer({"released": records.release(self.name, held, agent=caller.agent)})  # type: ignore[arg-type]
        if held is None:
            return Answer(records.lease(self.name, ttl=self.ttl, agent=caller.agent).grant)
        return Answer(records.renew(self.name, held, ttl=self.ttl, agent=caller.agent))


TOOLS: dict[str, type[Tool]] = {
    "observe": Observe,
    "recall": Recall,
    "explain": Explain,
    "entity": Entity,
    "retract": Retract,
    "read_record": ReadRecord,
    "list_records": ListRecords,
    "create_record": CreateRecord,
    "patch_record": PatchRecord,
    "lease_record": LeaseRecord,
}
