"""Observations and the decisions about them, held in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import permutations
from typing import Literal, NamedTuple

from accord.memory.events import Comparison
from accord.memory.observations import Observation
from accord.projections.text import claim_key


class Link(NamedTuple):
    """A verdict as one of its two observations sees it."""

    observation: int
    other: int
    relation: Literal["conflict", "unrelated", "shorter", "fuller"]
    sure: bool
    span_start: int | None = None
    span_end: int | None = None


def links_of(comparisons: Iterable[Comparison]) -> Iterator[Link]:
    for comparison in comparisons:
        verdict = comparison.verdict
        for side, position, other, span in (
            ("first", comparison.first, comparison.second, verdict.first_span),
            ("second", comparison.second, comparison.first, verdict.second_span),
        ):
            if verdict.relation == "detail":
                yield Link(position, other, "fuller" if verdict.fuller == side else "shorter", verdict.sure)
            elif verdict.relation != "same":
                yield Link(position, other, verdict.relation, verdict.sure, *span or ())


class Assertion(NamedTuple):
    """An observation counted in favour of a statement. Assertions sort by time, then by position."""

    at: datetime
    position: int
    statement: int
    observation: Observation
    backs: bool = False
    """The observation belongs to a fuller statement, and only lends its support to this one."""


class _Claim(NamedTuple):
    topic: str
    value: str
    many: bool


class Evidence:
    def __init__(self) -> None:
        self.observations: dict[int, Observation] = {}
        self.statement_of: dict[int, int] = {}
        self.members: dict[int, list[int]] = defaultdict(list)
        self.group_of: dict[int, int] = {}
        """By statement, its conflict group: the statements that conflicts connect, named by one of them."""
        self.statements: dict[int, list[int]] = defaultdict(list)
        self.links: dict[int, dict[int, Link]] = defaultdict(dict)
        """By statement, then by the other statement."""
        self.fuller: dict[int, set[int]] = defaultdict(set)
        """By statement, the observations that say as much and more."""
        self.shorter: dict[int, set[int]] = defaultdict(set)
        self.retracted: dict[int, tuple[int, int | None]] = {}
        """The retraction's position, and an observation that stayed in the memory."""
        self.overruled: dict[int, tuple[int, int]] = {}
        """The resolution's position, and the observation that won."""
        self._claims: dict[int, _Claim] = {}
        self._topics: dict[str, int] = {}

    def place(self, position: int, statement: int) -> None:
        if statement not in self.group_of:
            self.group_of[statement] = statement
            self.statements[statement].append(statement)
        if position in self.statement_of:
            return
        self.statement_of[position] = statement
        self.members[statement].append(position)
        if (observation := self.observations.get(position)) and observation.claim:
            known = self._claims.get(statement) or _Claim(*claim_key(observation.claim), many=False)
            self._claims[statement] = known._replace(many=known.many or observation.claim.many)
            if not observation.claim.many:
                self._join(statement, self._topics.setdefault(known.topic, statement))

    def link(self, link: Link) -> None:
        statement = self.statement_of[link.observation]
        if link.relation == "shorter":
            self.fuller[statement].add(link.other)
        elif link.relation == "fuller":
            self.shorter[statement].add(link.other)
        elif (other := self.statement_of.get(link.other, statement)) != statement:
            known = self.links[statement].get(other)
            if known is None or known.relation == "unrelated":
                self.links[statement][other] = link
            if link.relation == "conflict":
                self._join(statement, other)

    def representative(self, statement: int) -> Observation | None:
        """The observation that newcomers are compared with, so that merges cannot chain."""
        own = (at for at in (statement, *self.members[statement]) if self.statement_of.get(at) == statement)
        return next(filter(None, map(self.observations.get, own)), None)

    def has_claim(self, statement: int) -> bool:
        return statement in self._claims

    def settled(self, statement: int, other: int) -> bool:
        """Whether it is already known how two statements relate."""
        return other in self.links[statement] or (statement in self._claims and other in self._claims)

    def conflict(self, statement: int, other: int) -> Link | None:
        """How `other` contradicts `statement`, if it does."""
        if (claim := self._claims.get(statement)) and (rival := self._claims.get(other)):
            differ = (
                claim.topic == rival.topic and claim.value != rival.value and not (claim.many or rival.many)
            )
            return Link(statement, other, "conflict", sure=True) if differ else None
        link = self.links[statement].get(other)
        return link if link and link.relation == "conflict" else None

    def counts(self, position: int) -> bool:
        return position in self.observations and position not in self.retracted

    def assertions(self, group: int) -> Iterator[Assertion]:
        for statement in self.statements[group]:
            fuller = {self.statement_of.get(position) for position in self.fuller[statement]} - {statement}
            for source in (statement, *filter(None, fuller)):
                for position in filter(self.counts, self.members[source]):
                    observation = self.observations[position]
                    yield Assertion(
                        observation.observed_at, position, statement, observation, backs=source != statement
                    )

    def bridge(self, group: int) -> None:
        """Values that were only compared through a withdrawn one still conflict with each other."""
        for statement in self.statements[group]:
            if all(map(self.counts, self.members[statement])):
                continue
            outright = [other for other in self.links[statement] if self._outright(statement, other)]
            for one, other in permutations(outright, 2):
                self.links[one].setdefault(other, Link(one, other, "conflict", sure=True))

    def _outright(self, statement: int, other: int) -> bool:
        sides = (self.conflict(statement, other), self.conflict(other, statement))
        return all(link and link.sure and link.span_start is None for link in sides)

    def _join(self, statement: int, other: int) -> None:
        groups = {self.group_of[statement], self.group_of[other]}
        if len(groups) > 1:
            small, large = sorted(groups, key=lambda group: len(self.statements[group]))
            for moved in self.statements.pop(small):
                self.group_of[moved] = large
                self.statements[large].append(moved)
