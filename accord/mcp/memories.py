"""The tools for observations and memories."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from accord.access import Caller
from accord.mcp.echoes import Echoes
from accord.mcp.tools import Answer, Tool
from accord.memory.errors import KeyReused, NotFound
from accord.memory.inputs import Text
from accord.projections.prompts import render
from accord.wire.operations import Retraction

_echoes = Echoes()

Id = Annotated[str, Field(description="A memory's id (m…) or an observation's (o…).")]


class Observe(Tool):
    """Store one fact in the memory that all agents share. Write a sentence that stands alone, with names
    in place of pronouns. When the fact gives something's attribute a value, add `claim`: it lets the memory
    detect contradictions exactly. To correct a fact, observe the new value. Do not store what you recalled.
    """

    call = "observe"
    text: Text = Field(description="Such as: The billing-db pool holds 100 connections.")
    claim: Any = Field(
        None,
        description='The fact\'s structure, such as {"subject": "billing-db", "attribute": "pool size", '
        '"value": 100}. Set "many" to say whether the attribute takes several values at once.',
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
        given = self.given("checked_myself") | {"claim": _left_open(self.claim)}
        observe = partial(caller.store.observe, **given, agent=caller.agent)
        source = None if self.checked_myself or self.derived_from else _echoes.source(caller, self.text)
        if source:
            # The source may have been forgotten, or this may retry a call from before it was recalled.
            with suppress(NotFound, KeyReused):
                return Answer(observe(derived_from=[source]))
        return Answer(observe())


def _left_open(claim: Any) -> Any:
    """Models seldom say that an attribute takes several values, so their silence must not hide a fact."""
    if isinstance(claim, list) and len(claim) == 3:
        claim = dict(zip(("subject", "attribute", "value"), claim, strict=True))
    return {"many": None} | claim if isinstance(claim, dict) else claim


class Recall(Tool):
    """Search the shared memory. Do so before you act on something that another agent may know. Hits come best
    first, with confidence, age and sources. A disputed hit has a rival: weigh both, or check for yourself."""

    call = "recall"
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
        _echoes.give(caller, hits)
        return Answer({"memories": hits}, render(hits))


class Explain(Tool):
    """Why a memory is believed: who said it and when, how reliable they are, its rivals and its past."""

    call = "explain"
    id: Id

    def run(self, caller: Caller) -> Answer:
        story = caller.store.explain(self.id)
        _echoes.give(caller, story.timeline)
        return Answer(story)


class Entity(Tool):
    """Everything believed about one named thing, such as a service or a person, and what it is linked to."""

    call = "entity"
    name: str = Field(description="Such as billing-db.")

    def run(self, caller: Caller) -> Answer:
        entity = caller.store.entity(self.name)
        _echoes.give(caller, entity.memories)
        linked = [neighbour.name for neighbour in entity.neighbours]
        return Answer(entity, render(entity.memories) + f"\nLinked to: {linked}" * bool(linked))


class Retract(Tool):
    """Take back something that you observed and that was never true. If it has only changed, observe the new
    value instead. To contest another agent's note, observe what you saw."""

    call = "retract"
    id: Id

    def run(self, caller: Caller) -> Answer:
        return Answer(caller.store.retract(**caller.restrict(self.call, Retraction, self.given())))
