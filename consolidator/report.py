"""What a pass did, read back from the log."""

from collections import Counter
from dataclasses import dataclass

from accord.memory.decisions import Consolidated
from accord.memory.log import Log
from accord.memory.schema import events, not_observed


@dataclass(frozen=True)
class Report:
    observations: int
    """How many were judged."""
    merged: int
    """Of those, how many said what another had said."""
    details: int
    """How many added detail to another, or were part of a fuller one."""
    conflicts: int
    """How many contradicted another."""
    seconds: float
    error: str | None = None
    """Why some observations are still pending, if a model failed on them."""

    def __str__(self) -> str:
        return (
            f"Consolidated {self.observations:,} in {self.seconds:.1f} s: {self.merged:,} merged, "
            f"{self.details:,} linked as detail, {self.conflicts:,} in conflict."
        )


def report_since(log: Log, position: int, seconds: float, error: str | None) -> Report:
    count: Counter[str] = Counter()
    for page in log.pages(position, not_observed, events.c.type == Consolidated.type):
        for decision in map(Consolidated.of, page):
            count.update({"all", *(comparison.verdict.relation for comparison in decision.comparisons)})
    return Report(count["all"], count["same"], count["detail"], count["conflict"], seconds, error)
