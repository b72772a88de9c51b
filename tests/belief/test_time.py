import random
from datetime import UTC, datetime, timedelta

from tests.helpers import at, memory, texts


def test_a_late_arrival_goes_where_it_belongs(team):
    team.says("a", "Pro", days=160)
    team.says("a", "Free", days=10)
    assert team.believes() == [("Pro", "current")]
    assert team.believes(as_of=at(days=5)) == []
    (then,) = team.store.recall("plan", as_of=at(days=70))
    assert (then.text, then.status) == ("plan is Free", "current")
    assert (then.valid_from, then.valid_to) == (at(days=10), at(days=160))


def test_a_value_that_returns_is_a_new_memory_and_only_neighbours_are_rivals(team):
    for day, value in ((0, "Pro"), (30, "Pro"), (20, "Team"), (10, "Free")):
        team.says("a", value, days=day)
    memories = sorted(team.store.memories(), key=lambda found: found.valid_from)
    assert [(found.text[8:], {rival.text[8:] for rival in found.rivals}) for found in memories] == [
        ("Pro", {"Free"}),
        ("Free", {"Pro", "Team"}),
        ("Team", {"Free", "Pro"}),
        ("Pro", {"Team"}),
    ]
    assert [found.valid_to for found in memories] == [at(days=10), at(days=20), at(days=30), None]


def test_known_at_answers_from_what_had_been_recorded_and_decided(stored_team):
    def moment():
        return list(stored_team.store.events())[-1].recorded_at

    first = stored_team.says("a", "Free")
    before_update = moment()
    update = stored_team.says("a", "Pro", days=1)
    before_retraction = moment()
    stored_team.store.retract(update.id, agent="a")

    assert stored_team.believes(known_at=at()) == []
    assert stored_team.believes(known_at=first.recorded_at) == [("Free", "pending")]
    assert stored_team.believes(known_at=before_update) == [("Free", "current")]
    assert stored_team.believes(known_at=before_retraction) == [("Pro", "current")]
    assert stored_team.believes(known_at=before_retraction, as_of=at(hours=1)) == [("Free", "current")]


def test_a_passing_fact_expires_and_can_start_again(team):
    team.says("a", "rolling out", fields={"expires_at": at(hours=1)})
    assert team.believes() == []
    assert team.believes(status="expired") == [("rolling out", "expired")]
    assert team.believes(as_of=at(minutes=30)) == [("rolling out", "current")]
    assert memory(team.store, "plan is rolling out").valid_to == at(hours=1)
    team.says("a", "rolling out", fields={"expires_at": datetime.now(UTC) + timedelta(hours=1)}, days=1)
    assert [found.status for found in team.store.memories()] == ["expired", "current"]


def test_a_dispute_ends_when_one_side_expires(team):
    team.says("a", "Pro")
    team.says("b", "Trial", fields={"expires_at": at(hours=1)})
    assert (team.believes(), team.store.conflicts()) == ([("Pro", "current")], [])


def test_a_note_expires_before_it_is_consolidated_too(store, encoder):
    store.observe("deploy in progress", agent="a", observed_at=at(), expires_at=at(hours=1))
    assert store.recall("deploy") == []


def test_a_metric_updated_in_any_order_has_one_current_memory_and_every_past_value(team, judge):
    updates = list(range(300))
    random.Random(1).shuffle(updates)
    for start in range(0, 300, 100):
        team.store.observe_many(
            {
                "text": f"plan is {n % 70}",
                "agent": "monitor",
                "observed_at": at(minutes=n),
                "claim": ("plan", "value", n % 70) if team.claims else None,
            }
            for n in updates[start : start + 100]
        )
        team.store.consolidate()
    (hit,) = team.store.recall("plan")
    assert (hit.text, texts(hit.rivals), len(hit.observation_ids)) == ("plan is 19", ["plan is 18"], 1)
    for n in range(0, 300, 13):
        assert team.believes(as_of=at(minutes=n, seconds=30)) == [(str(n % 70), "current")]
    assert judge.compared < 300 * 15
