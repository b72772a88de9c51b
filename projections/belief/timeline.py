"""The history of one conflict group: which memory held when, and what ended it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from accord.memory.events import Comparison
from accord.memory.observations import Observation
from accord.projections.belief.confidence import POOR, Trust
from accord.projections.belief.evidence import Assertion, Evidence, Link, links_of
from accord.projections.belief.memories import MemoryState, Support


class Timeline:
    """Folds assertions in the order they were observed, so the order in which they arrived cannot matter."""

    def __init__(self, evidence: Evidence, trust: Trust, assertions: Iterable[Assertion]) -> None:
        self.trust = trust
        self.assertions: list[Assertion] = []
        self.states: list[MemoryState] = []
        self.state_of: dict[int, MemoryState] = {}
        self.standing: dict[int, MemoryState] = {}
        self.contests: list[tuple[MemoryState, MemoryState]] = []
        """The pairs that were ever in a sure dispute."""
        self.rulings: list[tuple[MemoryState, MemoryState]] = []
        """Winners and losers of the disputes that someone resolved."""
        self._evidence = evidence
        self._latest: dict[int, MemoryState] = {}
        self._backing: dict[int, list[Observation]] = defaultdict(list)
        self._passing: set[MemoryState] = set()
        for assertion in sorted(assertions, key=lambda assertion: assertion[:3]):
            self.add(assertion)

    def add(self, assertion: Assertion) -> None:
        """Take an assertion that is later than all before it."""
        self.assertions.append(assertion)
        self._expire(assertion.at)
        observation = assertion.observation
        if assertion.backs:
            self._back(assertion)
        elif observation.derived_from and assertion.statement in self._latest:
            # What an agent only repeats cannot bring a value back, or keep it alive.
            self._admit(self._latest[assertion.statement], observation)
        elif not self._dismiss(assertion):
            self._assert(assertion)

    def neighbours(self, at: datetime, position: int, limit: int) -> list[int]:
        """The statements that an assertion here would meet: those standing then, and the next few."""
        index = bisect(self.assertions, (at, position), key=lambda assertion: assertion[:2])
        if index == len(self.assertions):
            return list(self.standing)[-limit:]
        held = [e.statement for e in self.states if e.valid_from <= at and (e.valid_to or at) >= at]
        coming = dict.fromkeys(assertion.statement for assertion in self.assertions[index:])
        return list(dict.fromkeys([*held[-limit:], *list(coming)[: limit // 2]]))

    def owns(self, state: MemoryState, support: Support) -> bool:
        """Whether the support comes from the memory's own observation, and not from a fuller one."""
        return self.state_of.get(support.latest.position) is state

    def _assert(self, assertion: Assertion) -> None:
        observation = assertion.observation
        state = self.standing.get(assertion.statement) or self._open(assertion)
        self._admit(state, observation)
        if state.outdated and not observation.derived_from:
            self._revive(state)
        support = state.supports.get(observation.agent)
        said_at = support.latest.observed_at if support and self.owns(state, support) else None
        doubters = list(state.doubted_by)
        if not observation.derived_from:
            self._support(state, observation)
            for doubter in doubters:
                _part(state, doubter)
        for rival in list(self.standing.values()):
            # Saying it again wins no dispute. It does answer news that came since.
            if said_at and rival.valid_from - said_at <= self.trust.window and rival not in doubters:
                continue
            if link := self._evidence.conflict(rival.statement, state.statement):
                self._meet(rival, state, link, observation)

    def _meet(self, old: MemoryState, new: MemoryState, link: Link, observation: Observation) -> None:
        if any(_overlap(link, known) for known, _ in old.outdated):
            return
        firm = link.sure and not observation.derived_from
        if overruled := all(self._winner_over(member) is new for member in old.members):
            self.rulings.append((new, old))
        if overruled or (firm and self._yields(old, new, link, observation)):
            self._replace(old, new, link, observation.observed_at)
            return
        alone = all(latest.agent == observation.agent for latest in old.latest)
        if alone or (link.relation == "changed" and not link.sure):
            # An agent never disputes itself, and news of a change is no rival opinion.
            if new not in old.doubted_by and new not in old.disputes:
                old.doubted_by.append(new)
                new.doubts.append(old)
            return
        outright = firm and link.span_start is None
        if outright:
            old.supports.pop(observation.agent, None)
        if new not in old.disputes:
            _part(old, new)
            old.disputes.append(new)
            new.disputes.append(old)
            self.contests += [(old, new)] * outright

    def _yields(self, old: MemoryState, new: MemoryState, link: Link, observation: Observation) -> bool:
        """Whether an observation that surely contradicts `old` ends it, or only disputes it."""
        if old.supports.keys() == {observation.agent} or not old.supports:
            return True
        closes = old.last_seen + self.trust.window
        guesses = observation.confidence is not None and observation.confidence < POOR
        if link.relation == "changed" and self.trust.credible(observation) and not guesses:
            return True
        if observation.observed_at <= closes or guesses:
            return False
        if not self.trust.credible(observation) and any(rival is not new for rival in old.disputes):
            # Nor may a poor record tip a dispute between others.
            return False
        if len(old.sources) == 1 or self.trust.earned(observation):
            return True
        return sum(v.since > closes and self.trust.credible(v.latest) for v in new.supports.values()) > 1

    def _winner_over(self, observation: Observation) -> MemoryState | None:
        """The standing memory that someone chose over this observation."""
        ruling = self._evidence.overruled.get(observation.position)
        if ruling is None:
            return None
        # A later ruling the other way round undoes this one.
        counter = self._evidence.overruled.get(ruling[1])
        statement_of = self._evidence.statement_of
        if (
            counter
            and counter[0] > ruling[0]
            and statement_of.get(counter[1]) == statement_of[observation.position]
        ):
            return None
        winner = statement_of.get(ruling[1], statement_of[observation.position])
        return None if winner == statement_of[observation.position] else self.standing.get(winner)

    def _dismiss(self, assertion: Assertion) -> bool:
        """File an overruled assertion as never having held. Returns False if it was not overruled."""
        winner = self._winner_over(assertion.observation)
        link = self._evidence.conflict(assertion.statement, winner.statement) if winner else None
        if winner is None or link is None:
            return False
        state = self._latest.get(assertion.statement)
        if state is None or (state.ending and state.successor is not winner):
            state = self._open(assertion)
            self._support(state, assertion.observation)
            self.rulings.append((winner, state))
            self._replace(state, winner, link, assertion.at)
        self._admit(state, assertion.observation)
        return True

    def _open(self, assertion: Assertion) -> MemoryState:
        state = MemoryState(assertion.statement, assertion.at)
        for observation in self._backing.pop(assertion.statement, ()):
            if not any(
                rival.last_seen > observation.observed_at
                and self._evidence.conflict(rival.statement, state.statement)
                for rival in self.standing.values()
            ):
                self._support(state, observation)
        self.states.append(state)
        self.standing[assertion.statement] = self._latest[assertion.statement] = state
        return state

    def _admit(self, state: MemoryState, observation: Observation) -> None:
        state.members.append(observation)
        self.state_of[observation.position] = state
        if observation.expires_at:
            self._passing.add(state)

    def _support(self, state: MemoryState, observation: Observation) -> None:
        support = state.supports.get(observation.agent)
        state.supports[observation.agent] = Support(
            support.since if support else observation.observed_at, observation
        )
        state.sources.add(observation.agent)

    def _back(self, assertion: Assertion) -> None:
        observation = assertion.observation
        if (
            observation.derived_from
            or observation.position in self._evidence.overruled
            or observation.expires_at
        ):
            return
        if state := self.standing.get(assertion.statement):
            if not state.outdated:
                self._support(state, observation)
        else:
            self._backing[assertion.statement].append(observation)

    def _revive(self, state: MemoryState) -> None:
        """A note with an outdated part was made again, so the old value is back and needs new support."""
        for _, replacement in state.outdated:
            replacement.replaced = [old for old in replacement.replaced if old is not state]
        state.outdated.clear()
        state.supports.clear()
        state.sources.clear()

    def _replace(self, old: MemoryState, new: MemoryState, link: Link, at: datetime) -> None:
        if old not in new.replaced:
            new.replaced.append(old)
        if link.span_start is not None:
            _part(old, new)
            old.outdated.append((link, new))
            return
        # A change dates from its first report, even if it took a second agent to establish it.
        last_seen = max((support.latest.observed_at for support in old.supports.values()), default=at)
        reported = [support.since for support in new.supports.values() if support.since >= last_seen]
        self._end(old, "superseded", min([at, *reported]))
        old.successor = new

    def _expire(self, now: datetime) -> None:
        self._passing = {state for state in self._passing if not state.ending}
        for state in self._passing:
            if (end := state.expires_at) and end <= now:
                self._end(state, "expired", end)

    def _end(self, state: MemoryState, ending: Literal["superseded", "expired"], at: datetime) -> None:
        state.ending, state.valid_to = ending, at
        del self.standing[state.statement]
        for rival in [*state.disputes, *state.doubted_by, *state.doubts]:
            _part(state, rival)


class Timelines:
    """The timeline of each conflict group in some evidence, folded when first asked for."""

    def __init__(self, evidence: Evidence, trust: Trust) -> None:
        self.evidence = evidence
        self.trust = trust
        self._by_group: dict[int, Timeline] = {}

    def of(self, statement: int) -> Timeline:
        group = self.evidence.group_of[statement]
        if group not in self._by_group:
            self.evidence.bridge(group)
            self._by_group[group] = Timeline(self.evidence, self.trust, self.evidence.assertions(group))
        return self._by_group[group]

    def place(self, position: int, statement: int, comparisons: Iterable[Comparison]) -> None:
        """Add a decision to the evidence. An observation later than all the others costs one step."""
        evidence = self.evidence
        observation = evidence.observations[position]
        is_new = statement not in evidence.group_of
        made = list(links_of(comparisons))
        rivals = {evidence.statement_of.get(link.other) for link in made if link.conflicts}
        groups = {evidence.group_of.get(each) for each in (statement, *filter(None, rivals))}
        timelines = [self._by_group.pop(group, None) for group in filter(None, groups)]
        only_adds = position not in evidence.statement_of and (is_new or not rivals)
        evidence.place(position, statement)
        for link in made:
            evidence.link(link)
        # A fuller observation lends support to others, whose timelines change with it.
        for shorter in filter(None, map(evidence.statement_of.get, evidence.shorter[statement])):
            self._by_group.pop(evidence.group_of[shorter], None)

        assertion = Assertion(observation.observed_at, position, statement, observation)
        plain = evidence.counts(position) and not (evidence.fuller[statement] or evidence.shorter[statement])
        kept = timelines[0] if len(timelines) == 1 and only_adds and plain else None
        if kept and kept.assertions and assertion[:2] > kept.assertions[-1][:2]:
            kept.add(assertion)
            self._by_group[evidence.group_of[statement]] = kept


def _part(state: MemoryState, rival: MemoryState) -> None:
    if rival in state.disputes:
        state.disputes.remove(rival)
        rival.disputes.remove(state)
    for old, new in ((state, rival), (rival, state)):
        if new in old.doubted_by:
            old.doubted_by.remove(new)
            new.doubts.remove(old)


def _overlap(link: Link, known: Link) -> bool:
    if link.span_start is None or link.span_end is None or known.span_start is None or known.span_end is None:
        return False
    return link.span_start < known.span_end and known.span_start < link.span_end
