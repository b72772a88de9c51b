"""A tool's docstring is what the model reads, and its fields are its arguments."""

from dataclasses import dataclass
from typing import Any, ClassVar

from accord.access import Caller
from accord.memory.inputs import Input


@dataclass(frozen=True)
class Answer:
    value: object
    text: str | None = None
    """For the model, where it reads better than the value's JSON."""


class Tool(Input):
    """The store checks the arguments again, so the types here only have to describe them."""

    call: ClassVar[str]
    """The operation that it makes, which decides the role that it needs and the threads that it runs on."""

    def run(self, caller: Caller) -> Answer:
        raise NotImplementedError

    def given(self, *but: str) -> dict[str, Any]:
        """The arguments that the model gave, except those named."""
        return {name: getattr(self, name) for name in self.model_fields_set.difference(but)}
