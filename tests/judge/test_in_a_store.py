"""Faults that users report in other memory systems, through the public API and the real models."""

from tests.helpers import at, memory, statuses, texts


def tell(store, *notes, agent="one"):
    for day, text in enumerate(notes):
        store.observe(text, agent=agent, observed_at=at(days=day))
    store.consolidate()


def test_one_note_under_two_tags_is_one_memory_found_under_either(store):
    store.observe("The VPN needs MFA.", agent="one", tags=["network"])
    store.observe("the VPN needs MFA", agent="two", tags=["security"])
    store.consolidate()
    store.consolidate()
    (merged,) = store.memories()
    assert len(merged.observation_ids) == 2
    assert [[hit.id for hit in store.recall("VPN", tags=[tag])] for tag in merged.tags] == [[merged.id]] * 2


def test_two_agents_who_each_say_i_do_not_share_a_memory(store):
    for agent in ("one", "two"):
        store.observe("I live in Oslo.", agent=agent, observed_at=at())
    assert len(store.recall("Oslo")) == 2
    store.observe("I live in Lima.", agent="one", observed_at=at(days=9))
    store.consolidate()
    assert [(m.text, m.agents) for m in store.memories("current")] == [
        ("I live in Oslo.", ["two"]),
        ("I live in Lima.", ["one"]),
    ]


def test_another_port_is_a_conflict(store):
    tell(store, "Cache port is 6379", "Cache port is 6380")
    assert statuses(store) == [("Cache port is 6379", "superseded"), ("Cache port is 6380", "current")]


def test_look_alike_subjects_stay_apart(store):
    notes = ["db-01 is in Oslo", "db-02 is in Lima", "Mali borders Niger", "Malik owns billing"]
    tell(store, *notes)
    assert statuses(store) == [(note, "current") for note in notes]
    assert not any(found.rivals for found in store.memories())


def test_a_denial_is_linked_and_recall_is_not_empty(store):
    tell(store, "Ravi likes tea", "Ravi does not like tea")
    (hit,) = store.recall("Does Ravi like tea?")
    assert (hit.text, texts(hit.rivals)) == ("Ravi does not like tea", ["Ravi likes tea"])


def test_a_late_report_of_an_older_value_takes_its_place_in_time(store):
    store.observe("Plan is Pro", agent="one", observed_at=at(days=160))
    store.observe("Plan is Free", agent="one", observed_at=at(days=10))
    store.consolidate()
    assert texts(store.recall("plan")) == ["Plan is Pro"]
    assert texts(store.recall("plan", as_of=at(days=70))) == ["Plan is Free"]


def test_outdating_one_fact_leaves_the_others_recallable(store):
    note = "current capacity: 100 connections, peak observed: 95"
    tell(store, note, "current capacity: 200 connections")
    assert note in texts(store.recall("peak observed"))
    assert memory(store, note).outdated == ["current capacity: 100 connections"]


def test_a_rival_is_found_among_many_look_alikes(store):
    others = [f"The timeout of worker-{n} is 30 seconds." for n in range(40)]
    tell(store, "ledger-api times out after 10 seconds.", *others, "The timeout of ledger-api is 30 seconds.")
    assert [text for text, status in statuses(store) if status != "current"] == [
        "ledger-api times out after 10 seconds."
    ]


def test_separate_events_in_the_same_words_are_all_kept(store):
    notes = [
        "Paid 100 euros for lunch.",
        "Paid 200 euros for lunch.",
        "Deploy took 100 seconds.",
        "Deploy took 200 seconds.",
    ]
    tell(store, *notes)
    assert texts(store.memories(["current", "disputed"])) == notes


def test_the_same_words_about_tomorrow_months_apart_are_two_events(store):
    for day in (0, 90):
        store.observe("Ida has a driving lesson tomorrow at 3pm.", agent="one", observed_at=at(days=day))
    assert len(store.recall("driving lesson")) == 2
    store.consolidate()
    assert [status for _, status in statuses(store)] == ["current", "current"]


def test_news_of_a_change_from_another_agent_is_no_dispute(store):
    store.observe("The wiki is down.", agent="monitor", observed_at=at())
    store.observe("The wiki is back up.", agent="admin", observed_at=at(minutes=5))
    store.consolidate()
    assert [status for _, status in statuses(store)] == ["superseded", "current"]


def test_an_update_marks_the_one_bullet_that_it_outdates(store):
    rules = "Office rules:\n- doors lock at 19:00\n- guests sign in at the desk\n- no bikes in the lift"
    tell(store, rules, "From this week the office doors stay open until 21:00.")
    assert (memory(store, rules).status, memory(store, rules).outdated) == (
        "current",
        ["doors lock at 19:00"],
    )
