"""Plans what rejudging replaces, and what it must leave as people decided it.

Observations are judged again in order, each as if the log ended with it, so the result is that of a fresh
start. Later observations rest on the older judge's statements, so they are judged again whoever judged them.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from accord.memory.events import Comparison, Consolidated, Regrouped, Rejudged
from accord.projections.loader import EvidenceLoader


class Rejudging:
    """One batch of observations that have been judged before."""

    def __init__(self, present: EvidenceLoader, batch: Collection[int], resolved: dict[int, int]) -> None:
        """`resolved` is what `resolved_statements` gives for the present evidence."""
        self._fixed = {position: resolved[position] for position in batch if position in resolved}
        self._kept: dict[int, list[Comparison]] = defaultdict(list)
        self._withdrawn: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for event in present.decisions_about(batch):
            if event.type == Regrouped.type:
                for group in Regrouped.of(event).groups:
                    self._fixed |= dict.fromkeys(group, min(group))
            elif event.type == Consolidated.type:
                decision = Consolidated.of(event)
                for made in decision.comparisons:
                    # A resolution holds only between rivals, so their conflict stays with it.
                    if made.verdict.relation == "conflict" and {made.first, made.second} <= resolved.keys():
                        self._kept[decision.observation].append(made)
                    else:
                        self._withdrawn[decision.observation].append(
                            (made.first, made.second, event.position)
                        )

    def prepare(self, loader: EvidenceLoader, position: int) -> None:
        """Put an observation where people have put it, if they have. The judge then only finds its rivals."""
        if statement := self._fixed.get(position):
            kept = [made for made in self._kept[position] if made.second == position]
            loader.load([statement, *(made.first for made in kept)])
            placed = loader.evidence.statement_of
            loader.place(position, statement, [made for made in kept if made.first in placed])

    def event(
        self, judge: str, handled: Sequence[int], failed: Collection[int], resume_at: int | None
    ) -> Rejudged:
        return Rejudged(
            judge=judge,
            resume_at=resume_at,
            withdrawn=tuple(link for position in handled for link in self._withdrawn[position]),
            pending={position: self._fixed.get(position) for position in handled if position in failed},
        )


def resolved_statements(present: EvidenceLoader) -> dict[int, int]:
    """The statement of each observation that was on either side of a dispute when someone resolved it."""
    present.load(present.overruled())
    evidence = present.evidence
    present.load([winner for _, winner in evidence.overruled.values()])
    rulings = {
        (statement, since)
        for loser, (since, winner) in evidence.overruled.items()
        for statement in filter(None, map(evidence.statement_of.get, (loser, winner)))
    }
    return {
        member: statement
        for statement, since in rulings
        for member in evidence.members[statement]
        if member < since
    }
