"""What the judge can say about two notes."""

from dataclasses import dataclass
from typing import Literal

Relation = Literal["same", "detail", "conflict", "unrelated"]
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Verdict:
    """How a first note relates to a second. It goes into the log, so it holds no text."""

    relation: Relation
    probability: float
    stage: str
    """The step of the judge that decided."""
    sure: bool = True
    """Doubt never merges and never hides: an unsure conflict can only open a dispute."""
    fuller: Literal["first", "second"] | None = None
    """For `detail`: the note that says all that the other does, and more."""
    first_span: Span | None = None
    """For `conflict`: the characters contradicted, if the note also holds facts that the other lacks."""
    second_span: Span | None = None
