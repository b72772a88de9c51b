import pytest

from accord import Claim, render
from tests.helpers import at, memory, statuses, texts


def confidence(team, value):
    return memory(team.store, f"plan is {value}").confidence


def record(team, name):
    return next(agent for agent in team.store.agents() if agent.name == name)


def test_agreement_raises_confidence_and_a_rival_lowers_it(team):
    team.says("a", "Pro")
    assert confidence(team, "Pro") == pytest.approx(0.8)
    team.says("b", "Pro")
    agreed = confidence(team, "Pro")
    team.says("c", "Free", minutes=59)
    assert agreed > 0.9 > confidence(team, "Pro") > confidence(team, "Free")
    assert team.believes() == [("Pro", "disputed"), ("Free", "disputed")]


def test_a_tie_goes_to_the_newer(team):
    team.says("b", "Free", minutes=5)
    team.says("a", "Pro")
    assert team.believes() == [("Free", "disputed"), ("Pro", "disputed")]


def test_repeating_wins_no_dispute(team):
    team.says("a", "Pro")
    team.says("b", "Free", minutes=5)
    before = confidence(team, "Pro")
    for hours in (0.2, 2, 48):
        team.says("a", "Pro", hours=hours)
        assert confidence(team, "Pro") == before


def test_an_agent_counts_once_by_its_latest_word(team):
    team.says("ab", "Pro")
    team.says("a", "Free", minutes=5)
    assert confidence(team, "Pro") == pytest.approx(confidence(team, "Free"))
    team.says("b", "Free", minutes=6)
    assert team.believes() == [("Free", "current")]


def test_an_only_source_corrects_itself_at_once(team):
    team.says("a", "Pro")
    team.says("a", "Free")
    assert team.believes() == [("Free", "current")]


def test_an_agents_own_confidence_only_lowers_its_weight(team):
    for subject, stated in (("low", 0.3), ("high", 1.0)):
        team.says("a", 1, subject, {"confidence": stated})
    assert [found.confidence for found in team.store.memories()] == pytest.approx([0.3, 0.8])


def test_a_guess_hides_nothing(team):
    team.says("a", "Pro")
    team.says("b", "Free", fields={"confidence": 0.2}, days=1)
    assert team.believes() == [("Pro", "disputed"), ("Free", "disputed")]


def test_what_is_only_repeated_adds_no_weight_and_brings_nothing_back(team):
    source = {"derived_from": [team.says("a", "Pro").id]}
    team.says("bc", "Pro", fields=source, minutes=1)
    assert (confidence(team, "Pro"), memory(team.store, "plan is Pro").agents) == (
        pytest.approx(0.8),
        list("abc"),
    )
    team.says("d", "Free", days=1)
    team.says("e", "Pro", fields=source, days=2)
    assert team.believes() == [("Free", "current")]


def test_an_unknown_agent_cannot_hide_what_five_support_until_a_second_agrees(team):
    team.says("abcde", "Pro")
    team.says("x", "Free", days=1)
    assert team.believes() == [("Free", "disputed"), ("Pro", "disputed")]
    team.says("y", "Free", days=2)
    assert team.believes() == [("Free", "current")]
    assert memory(team.store, "plan is Pro").valid_to == at(days=1)


def test_a_reliable_agent_reporting_a_change_supersedes_five(team):
    team.earn_records("abcder")
    team.says("abcde", "Pro")
    team.says("r", "Free", days=1)
    assert team.believes() == [("Free", "current")]


@pytest.mark.parametrize("days", [0, 1])
def test_five_reliable_agents_lead_one_with_a_poor_record(team, days):
    team.earn_records("abcde", wrong="p")
    team.says("abcde", "Pro")
    team.says("p", "Free", days=days)
    assert team.believes() == [("Pro", "disputed"), ("Free", "disputed")]
    assert record(team, "p").reliability < 0.3 < 0.9 < record(team, "a").reliability


def test_two_agents_and_three_facts_move_reliability_only_a_little(team):
    team.says("ab", 1, "first")
    team.says("ab", 1, "second")
    team.says("a", 1, "third")
    team.says("b", 2, "third")
    assert record(team, "a").reliability == record(team, "b").reliability == pytest.approx(0.8, abs=0.05)


def test_a_change_in_the_world_is_held_against_nobody(team):
    for day, agent in enumerate("abab"):
        team.says(agent, day, days=day)
    assert [(agent.reliability, agent.checked) for agent in team.store.agents()] == [(0.8, 0)] * 2


def test_a_change_that_others_soon_revert_is_held_against_its_agent(team):
    team.says("a", "Pro")
    team.says("x", "Free", days=5)
    team.says("b", "Pro", days=5, hours=3)
    assert record(team, "x").reliability < record(team, "a").reliability == 0.8


def test_resolved_disputes_teach(team):
    for subject in ("first", "second", "third"):
        winner = team.says("a", 1, subject)
        team.says("b", 2, subject)
        team.store.resolve(winner.id, agent="operator")
    team.store.consolidate()
    assert record(team, "a").reliability > 0.8 > record(team, "b").reliability


def test_an_operators_rating_outlasts_refits_until_it_is_lifted(team):
    team.store.rate("p", 0.99, agent="operator")
    team.earn_records("abc", wrong="p")
    assert (record(team, "p").reliability, record(team, "p").pinned) == (0.99, True)
    team.store.rate("p", None, agent="operator")
    assert record(team, "p").reliability < 0.99


def test_the_dispute_window_can_be_set(team):
    team.says("a", "Pro")
    team.says("b", "Free", minutes=5)
    team.store.configure(dispute_window="1m", agent="operator")
    assert team.believes() == [("Free", "current")]


def test_an_unsure_conflict_hides_nothing_and_the_newer_leads(stored_team):
    stored_team.says("a", "Pro")
    stored_team.says("b", "maybe Free", days=1)
    assert stored_team.believes() == [("maybe Free", "disputed"), ("Pro", "disputed")]


@pytest.mark.parametrize(("agent", "value"), [("a", "maybe Free"), ("b", "now maybe Free")])
def test_an_agents_own_doubt_or_a_doubtful_change_is_no_dispute(stored_team, agent, value):
    stored_team.says("a", "Pro")
    stored_team.says(agent, value, minutes=1)
    later, earlier = stored_team.store.recall("plan is Pro")
    assert (later.text, later.status, later.possibly_outdated) == (f"plan is {value}", "current", False)
    assert (earlier.status, earlier.possibly_outdated, earlier.outdated) == ("current", True, [])
    assert [rival.id for rival in earlier.rivals] == [later.id]
    assert earlier.confidence < later.confidence
    assert stored_team.store.conflicts() == []
    assert "possibly outdated" in render([earlier])


def test_saying_it_again_turns_the_doubt_round(stored_team):
    for minute, value in enumerate(["Pro", "maybe Free", "Pro"]):
        stored_team.says("a", value, minutes=minute)
    hits = stored_team.store.recall("plan")
    assert [(hit.text, hit.possibly_outdated) for hit in hits] == [
        ("plan is Pro", False),
        ("plan is maybe Free", True),
    ]


@pytest.mark.parametrize("chosen", ["Pro", "maybe Free"])
def test_a_doubt_can_be_resolved_either_way(stored_team, chosen):
    said = {value: stored_team.says("a", value, days=day) for day, value in enumerate(["Pro", "maybe Free"])}
    stored_team.store.resolve(said[chosen].id, agent="operator")
    assert stored_team.believes() == [(chosen, "current")]


def test_a_reported_change_ends_the_old_state_from_any_agent_inside_the_window(stored_team):
    stored_team.says("ab", "Pro")
    stored_team.says("c", "now Free", minutes=1)
    assert stored_team.believes() == [("now Free", "current")]


def test_a_guess_at_a_change_ends_nothing(stored_team):
    stored_team.says("a", "Pro")
    stored_team.says("b", "now Free", fields={"confidence": 0.3}, minutes=1)
    assert {status for _, status in stored_team.believes()} == {"disputed"}


def test_the_old_state_told_again_after_a_change_is_a_dispute(stored_team):
    for minute, (agent, value) in enumerate([("a", "Pro"), ("b", "now Free"), ("c", "Pro")]):
        stored_team.says(agent, value, minutes=minute)
    assert sorted(stored_team.believes()) == [("Pro", "disputed"), ("now Free", "disputed")]


def test_claims_with_many_values_are_no_rivals(store, judge):
    for language in ("French", "German"):
        store.observe(
            f"Ravi is fluent in {language}", agent="a", claim=Claim("Ravi", "speaks", language, many=True)
        )
    store.consolidate()
    assert [status for _, status in statuses(store)] == ["current", "current"]
    assert judge.compared == 0


def test_a_fuller_note_supports_the_shorter_and_not_the_reverse(stored_team):
    store = stored_team.store
    stored_team.says("a", "Pro")
    stored_team.says("b", "Pro; seats is 5")
    assert confidence(stored_team, "Pro") > 0.9
    assert confidence(stored_team, "Pro; seats is 5") == pytest.approx(0.8)
    (hit,) = store.recall("plan")
    assert (hit.text, texts(hit.includes)) == ("plan is Pro; seats is 5", ["plan is Pro"])


def test_outdating_one_fact_of_a_note_leaves_the_others(stored_team):
    stored_team.says("a", "Pro; seats is 5")
    stored_team.says("b", "Free", days=1)
    stored_team.says("b", "Team", days=2)
    hit = stored_team.store.recall("seats")[0]
    assert (hit.text, hit.status, hit.outdated) == ("plan is Pro; seats is 5", "current", ["plan is Pro"])
    assert stored_team.believes()[0] == ("Team", "current")

    stored_team.says("a", "Pro; seats is 5", days=3)
    assert stored_team.believes() == [("Pro; seats is 5", "current")]
