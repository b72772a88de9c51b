"""A tool's docstring is what the model reads, and its fields are its arguments."""

from dataclasses import dataclass
from typing import Any, ClassVar

from accord.memory.inputs import Input
from accord.memory.records.api import Records
from accord.memory.tokens import Role
from accord.store import Store
from accord.threads import Pool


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
    pool: ClassVar[Pool] = "quick"

    def run(self, caller: Caller) -> Answer:
        raise NotImplementedError

    def given(self, *but: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set.difference(but)}
