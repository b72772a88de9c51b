"""Claims help the judge, and never do worse than the notes alone."""

import pytest

from accord import Claim
from tests.helpers import at


def told(store, *notes):
    for day, (text, claim) in enumerate(notes):
        store.observe(text, agent="one", claim=claim, observed_at=at(days=day))
    store.consolidate()
    return store.memories()


@pytest.mark.parametrize(
    "claim", [("wiki", "platform", "Outline"), ("team wiki", "host", "Outline"), ("docs", "wiki", "Outline")]
)
def test_claims_worded_differently_go_to_the_judge(store, claim):
    old, new = told(
        store,
        ("The team wiki is on Confluence.", ("wiki", "host", "Confluence")),
        ("Moved the team wiki from Confluence to Outline.", claim),
    )
    assert old.status == "superseded" or "Confluence" in old.outdated[0]
    assert (new.status, [rival.id for rival in old.rivals]) == ("current", [new.id])


def test_a_short_name_is_the_same_value(store):
    names = ["PostgreSQL", "Postgres", "MySQL", "Postgres"]
    memories = told(store, *((f"Billing runs on {name}.", ("billing", "database", name)) for name in names))
    assert [(len(memory.observation_ids), memory.status) for memory in memories] == [
        (2, "superseded"),
        (1, "superseded"),
        (1, "current"),
    ]


@pytest.mark.parametrize("names", [("Java", "JavaScript"), ("npm", "pnpm"), ("Austria", "Australia")])
def test_names_that_only_look_alike_are_two_values(store, names):
    memories = told(store, *((f"We chose {name}.", ("project", "choice", name)) for name in names))
    assert [memory.status for memory in memories] == ["superseded", "current"]


@pytest.mark.parametrize(
    ("notes", "first"),
    [
        (["Ida likes short answers.", "Ida likes a dark theme in her editor."], "current"),
        (["Ida's favourite editor is Vim.", "Ida's favourite editor is Helix."], "superseded"),
    ],
)
def test_a_claim_that_does_not_say_how_many_leaves_it_to_the_judge(store, notes, first):
    memories = told(store, *((note, Claim("Ida", "preference", note, many=None)) for note in notes))
    assert [memory.status for memory in memories] == [first, "current"]


def test_claims_on_other_subjects_stay_apart_whatever_their_words(store):
    memories = told(
        store, ("Lives in Oslo.", ("ann", "home", "Oslo")), ("Lives in Lima.", ("bo", "home", "Lima"))
    )
    assert [(memory.status, memory.rivals) for memory in memories] == [("current", [])] * 2
