import pytest

import accord
from tests.helpers import memory, statuses, texts


@pytest.fixture
def team(stored_team):
    return stored_team


def holds(team, expected):
    """At once, after the next pass, and after a rebuild."""
    for step in (lambda: None, team.store.consolidate, team.store.rebuild):
        step()
        assert statuses(team.store) == [(f"plan is {value}", status) for value, status in expected]


def test_retracting_an_update_brings_the_earlier_value_back(team):
    team.says("a", "Free")
    team.says("b", "Pro", days=1)
    assert team.store.retract(memory(team.store, "plan is Pro").id, agent="operator").status == "retracted"
    holds(team, [("Free", "current"), ("Pro", "retracted")])
    team.says("c", "Pro", days=2)
    assert team.believes() == [("Pro", "current")]


def test_retracting_values_in_the_middle_of_a_chain_revives_nothing(team):
    seen = [team.says("a", day, days=day) for day in range(16)]
    for middle in seen[1:-1]:
        team.store.retract(middle.id, agent="a")
    assert team.believes() == [("15", "current")]
    team.store.retract(seen[-1].id, agent="a")
    assert team.believes() == [("0", "current")]


def test_a_memory_outlives_the_retraction_of_its_first_observation(team):
    first = team.says("ab", "Pro")
    old_id = memory(team.store, "plan is Pro").id
    left = team.store.retract(first.id, agent="a")
    assert (left.status, left.agents) == ("current", ["b"])
    story = team.store.explain(old_id)
    assert (story.memory, [source.role for source in story.sources]) == (left, ["retracted", "counts"])


def test_a_pending_note_can_be_retracted_and_twice_is_once(team):
    team.says("a", "Free")
    seen = team.store.observe("plan is Pro", agent="a")
    for _ in range(2):
        team.store.retract(seen.id, agent="a")
    holds(team, [("Free", "current"), ("Pro", "retracted")])
    assert [event.type for event in team.store.events()].count("retracted") == 1


def test_an_agent_can_be_limited_to_retracting_its_own(team):
    team.says("ab", "Pro")
    id = memory(team.store, "plan is Pro").id
    with pytest.raises(accord.NotAllowed):
        team.store.retract(id, agent="c", only_own=True)
    assert team.store.retract(id, agent="b", only_own=True).agents == ["a"]


@pytest.mark.parametrize(
    ("winner", "expected"), [(0, ["current", "superseded"]), (1, ["superseded", "current"])]
)
def test_a_resolution_holds_until_new_evidence(team, winner, expected):
    sides = [team.says("ab", "Pro"), team.says("cd", "Free", minutes=1)]
    team.store.resolve(sides[winner].id, agent="operator")
    holds(team, list(zip(["Pro", "Free"], expected, strict=True)))
    assert team.store.conflicts() == []
    team.says("e", ["Free", "Pro"][winner], minutes=2)
    assert len(team.store.conflicts()) == 1


def test_a_resolution_can_be_reversed(team):
    sides = [team.says("a", "Pro"), team.says("b", "Free", minutes=1)]
    for choice in (0, 1, 0, 1):
        team.store.resolve(sides[choice].id, agent="operator")
        assert team.believes() == [(["Pro", "Free"][choice], "current")]


def test_resolving_for_a_superseded_memory_overrules_what_replaced_it(team):
    first, *_ = [team.says("a", value, days=day) for day, value in enumerate(["Pro", "Free", "Team"])]
    team.store.resolve(first.id, agent="operator")
    holds(team, [("Pro", "current"), ("Free", "superseded"), ("Team", "superseded")])


def test_a_note_that_loses_on_one_fact_keeps_its_others(team):
    winner = team.says("a", "Free")
    team.says("b", "Pro; seats is 5", minutes=1)
    team.store.resolve(winner.id, agent="operator")
    holds(team, [("Free", "current"), ("Pro; seats is 5", "current")])
    assert memory(team.store, "plan is Pro; seats is 5").outdated == ["plan is Pro"]


def test_disputes_are_listed_closest_first(team):
    team.says("abc", 1, "lopsided")
    team.says("d", 2, "lopsided")
    team.says("e", 1, "close")
    team.says("f", 2, "close")
    team.says("a", 1, "changed")
    team.says("b", 2, "changed", days=1)
    assert [texts(dispute.memories) for dispute in team.store.conflicts()] == [
        ["close is 2", "close is 1"],
        ["lopsided is 1", "lopsided is 2"],
    ]


def test_merged_memories_keep_both_ids_and_a_split_undoes_it(team):
    team.says("ab", "Pro")
    team.says("c", "Professional", minutes=1)
    ids = [found.id for found in team.store.memories()]
    merged = team.store.merge(ids, agent="operator")
    holds(team, [("Pro", "current")])
    assert merged.agents == list("abc")
    assert {team.store.explain(id).memory.id for id in ids} == {merged.id}
    assert team.store.recall("Professional")[0].text == "plan is Professional"

    assert [part.agents for part in team.store.split(merged.id, agent="operator")] == [["a", "b"], ["c"]]
    holds(team, [("Pro", "disputed"), ("Professional", "disputed")])


def test_a_split_is_not_merged_again(team):
    team.says("a", "Pro")
    second = team.says("bc", "Pro")
    parts = team.store.split(second.id, agent="operator")
    assert [part.agents for part in parts] == [["a", "c"], ["b"]]
    holds(team, [("Pro", "current")] * 2)


def test_the_next_pass_finds_the_rivals_of_a_part_split_off(team):
    team.says("ab", "Pro")
    team.says("cd", "Free", days=1)
    team.store.split(memory(team.store, "plan is Pro").id, agent="operator")
    team.store.consolidate()
    holds(team, [("Pro", "superseded"), ("Pro", "superseded"), ("Free", "current")])


def test_a_correction_during_a_pass_is_not_overwritten(team, judge):
    first = team.says("ab", "Pro")
    pending = [lambda: team.store.split(first.id, agent="operator")]
    judge.before = lambda _: pending and pending.pop()()
    team.says("c", "Free", days=1)
    holds(team, [("Pro", "superseded"), ("Pro", "superseded"), ("Free", "current")])
    assert team.store.verify()


def test_a_correction_that_makes_no_sense_is_refused(team):
    seen = team.says("a", "Pro")
    for call, message in (
        (lambda: team.store.resolve(seen.id, agent="a"), "no rival"),
        (lambda: team.store.split(seen.id, agent="a"), "nothing to split"),
        (lambda: team.store.merge([seen.id], agent="a"), "at least 2"),
        (lambda: team.store.retract(seen.id, agent=""), "agent must not be empty"),
        (lambda: team.store.retract("7", agent="a"), "not an id"),
        (lambda: team.store.explain("m9-000000"), "there is no m9-000000"),
        (lambda: team.store.rate("a", 1.5, agent="a"), "reliability"),
    ):
        with pytest.raises(accord.AccordError, match=message):
            call()


def test_explain_tells_who_said_it_who_decided_and_what_it_replaced(team):
    team.says("z", "Free")
    team.says("aab", "Pro", days=1)
    story = team.store.explain(memory(team.store, "plan is Pro").id)
    assert [(source.observation.agent, source.role) for source in story.sources] == [
        ("a", "said again"),
        ("a", "counts"),
        ("b", "counts"),
    ]
    assert sum(source.added for source in story.sources) == pytest.approx(story.memory.confidence)
    assert [(decision.action, decision.stage, decision.probability) for decision in story.decisions] == [
        ("new", None, None),
        ("conflict", "slots", 0.9),
        ("same", "text", 1),
        ("same", "text", 1),
    ]
    assert texts(story.timeline) == ["plan is Free", "plan is Pro"]
