"""Observations and the decisions about them, held in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import permutations
from typing import Literal, NamedTuple

from accord.memory.events import Comparison
from accord.memory.observations import Claim, Observation
from accord.projections.text import claim_key

CONFLICTS = ("conflict", "changed")


class Link(NamedTuple):
    """A verdict as one of its two observations sees it."""

    observation: int
    other: int
    relation: Literal["conflict", "changed", "alike", "unrelated", "shorter", "fuller"]
    """`changed` is a conflict in which the other reports a change. `alike` notes may well be the same."""
    sure: bool
    span_start: int | None = None
    span_end: int | None = None

    @property
    def conflicts(self) -> bool:
        return self.relation in CONFLICTS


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
                relation = "changed" if verdict.changed == side else verdict.relation
                yield Link(position, other, relation, verdict.sure, *span or ())
            elif not verdict.sure:
                yield Link(position, other, "alike", sure=False)


class Assertion(NamedTuple):
    """An observation counted in favour of a statement. Assertions sort by time, then by position."""

    at: datetime
    position: int
    statement: int
    observation: Observation
    backs: bool = False
    """The observation belongs to a fuller statement, and only lends its support to this one."""


class _Claim(NamedTuple):
    claim: Claim
    value: str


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
        self._claims: dict[int, dict[str, _Claim]] = {}
        """By statement, then by topic."""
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
            (topic, value), many = claim_key(observation.claim), observation.claim.many
            claims = self._claims.setdefault(statement, {})
            known = claims.setdefault(topic, _Claim(observation.claim, value))
            if many or known.claim.many is None:
                claims[topic] = known._replace(claim=observation.claim)
            if many is False:
                self._join(statement, self._topics.setdefault(topic, statement))

    def link(self, link: Link) -> None:
        statement = self.statement_of[link.observation]
        if link.relation == "shorter":
            self.fuller[statement].add(link.other)
        elif link.relation == "fuller":
            self.shorter[statement].add(link.other)
        elif (other := self.statement_of.get(link.other, statement)) != statement:
            known = self.links[statement].get(other)
            if known is None or not known.conflicts:
                self.links[statement][other] = link
            if link.conflicts:
                self._join(statement, other)

    def representative(self, statement: int) -> Observation | None:
        """The observation that newcomers are compared with, so that merges cannot chain."""
        own = (at for at in (statement, *self.members[statement]) if self.statement_of.get(at) == statement)
        return next(filter(None, map(self.observations.get, own)), None)

    def claims(self, statement: int) -> list[Claim]:
        """One for each topic that its observations claim."""
        return [known.claim for known in self._claims.get(statement, {}).values()]

    def wordings(self, statement: int) -> list[int]:
        """The observations outside it that say the same, or may, or say more or less of it."""
        alike = (link.other for link in self.links[statement].values() if link.relation == "alike")
        return sorted({*alike, *self.fuller[statement], *self.shorter[statement]})

    def settled(self, statement: int, other: int) -> bool:
        """Whether it is already known how two statements relate."""
        worded = map(self.statement_of.get, self.wordings(statement))
        return (
            other in self.links[statement]
            or self._claims_differ(statement, other) is not None
            or other in worded
        )

    def conflict(self, statement: int, other: int) -> Link | None:
        """How `other` contradicts `statement`, if it does."""
        if (differ := self._claims_differ(statement, other)) is not None:
            return Link(statement, other, "conflict", sure=True) if differ else None
        link = self.links[statement].get(other)
        return link if link and link.conflicts else None

    def _claims_differ(self, statement: int, other: int) -> bool | None:
        """Whether they claim rival values, or None if their claims leave that to the judge."""
        ours, theirs = self._claims.get(statement, {}), self._claims.get(other, {})
        shared = [(claim, theirs[topic]) for topic, claim in ours.items() if topic in theirs]
        if any(a.claim.many is b.claim.many is False and a.value != b.value for a, b in shared):
            return True
        return False if any(a.claim.many or b.claim.many for a, b in shared) else None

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
