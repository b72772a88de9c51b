"""Readers and writers in any order, against a model that knows only the whole history."""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import accord

AGENTS = st.sampled_from(["a", "b", "c"])
PLAIN = ["status", "priority", "note", "owner"]
FIELDS = st.sampled_from(PLAIN)
COUPLED = {"status", "priority"}
FRESH = {"count": 0, "trail": []}


class Writers(RuleBasedStateMachine):
    def __init__(self, store, name):
        super().__init__()
        self.store, self.records, self.name = store, store.records, name
        self.read = dict.fromkeys("abc", self.records.create(name, FRESH, agent="a"))
        self.versions = [FRESH]
        """The fields of each version; None for a deletion."""
        self.marks = itertools.count()

    def attempt(self, write, *arguments, agent, expected, **options):
        """`expected` is the fields that must result, or False where the write must be refused."""
        version = self.read[agent].version
        try:
            write(self.name, *arguments, version=version, agent=agent, **options)
        except accord.Conflict as conflict:
            found = conflict
        else:
            assert expected is not False
            self.versions.append(expected)
            return
        assert expected is False
        assert found.version == len(self.versions)
        assert found.changed == {name: self.versions[-1].get(name) for name in self.unseen(agent)}

    def since(self, agent):
        return self.versions[self.read[agent].version - 1 :]

    def unseen(self, agent):
        steps = itertools.pairwise(fields or {} for fields in self.since(agent))
        return {name for old, new in steps for name in old | new if old.get(name) != new.get(name)}

    @rule(agent=AGENTS)
    def reads(self, agent):
        self.read[agent] = self.records.get(self.name)

    @rule(
        agent=AGENTS, changes=st.dictionaries(FIELDS, st.sampled_from([0, 1, None]), min_size=1, max_size=2)
    )
    def patches(self, agent, changes):
        """None removes a field."""
        unseen = self.unseen(agent)
        clash = changes.keys() & unseen or (changes.keys() & COUPLED and unseen & COUPLED)
        after = {name: value for name, value in (self.versions[-1] | changes).items() if value is not None}
        self.attempt(
            self.records.patch,
            {name: value for name, value in changes.items() if value is not None},
            remove=[name for name, value in changes.items() if value is None],
            agent=agent,
            expected=False if clash or None in self.since(agent) else after,
        )

    @rule(agent=AGENTS)
    def counts_and_appends(self, agent):
        mark = next(self.marks)

        def stepped(fields):
            return {"count": fields["count"] + 1, "trail": [*fields["trail"], mark]}

        after = None not in self.since(agent) and self.versions[-1] | stepped(self.versions[-1])
        self.attempt(self.records.patch, stepped(self.read[agent].fields), agent=agent, expected=after)

    @rule(agent=AGENTS, field=FIELDS)
    def replaces(self, agent, field):
        fields = self.read[agent].fields | {field: 2}
        self.attempt(
            self.records.replace, fields, agent=agent, expected=len(self.since(agent)) == 1 and fields
        )

    @rule(agent=AGENTS)
    def deletes_and_creates_again(self, agent):
        self.attempt(
            self.records.delete, agent=agent, expected=None if len(self.since(agent)) == 1 else False
        )
        if self.versions[-1] is None:
            self.read[agent] = self.records.create(self.name, FRESH, agent=agent)
            self.versions.append(FRESH)

    @invariant()
    def no_update_is_lost(self):
        record = self.records.get(self.name)
        assert (record.version, record.fields) == (len(self.versions), self.versions[-1])


def test_interleaved_readers_and_writers_never_lose_an_update(store, records):
    records.couple("*", sorted(COUPLED), agent="admin")
    records.merge_rule("*", "count", "add", agent="admin")
    records.merge_rule("*", "trail", "append", agent="admin")
    names = map(str, itertools.count())
    run_state_machine_as_test(
        lambda: Writers(store, next(names)), settings=settings(max_examples=25, stateful_step_count=30)
    )
    assert store.verify()
    assert 0 < store.status().conflict_rates.total.merged < 1
