import pytest

from accord.memory.errors import InvalidInput
from accord.memory.observations import Claim
from accord.projections.search.query import named_periods
from tests.helpers import at
from tests.search.notes import found, indexed

OTHERS = [
    "Invoices are sent on the first Monday of the month.",
    "The office dog is called Biscuit.",
    "Job ZX-4471 failed with a checksum mismatch.",
    "Ravi is allergic to peanuts.",
]


@pytest.fixture
def without(monkeypatch):
    return lambda signal: monkeypatch.setenv("ACCORD_RECALL_WITHOUT", signal)


@pytest.mark.parametrize("notes", [OTHERS[1:2], OTHERS])
def test_other_words_find_a_note_and_another_subject_finds_nothing(notes):
    index = indexed(*notes)
    assert found(index, "pet's name") == [OTHERS[1]]
    assert found(index, "How do volcanoes form?") == []


def test_a_note_without_a_vector_is_found_by_its_words():
    assert found(indexed(*OTHERS, embedded=False), "why did zx-4471 break?") == [OTHERS[2]]


def test_every_relevant_note_comes_once_and_filters_apply_before_the_cut():
    notes = [(f"Backup {n} finished.", {"agent": "rare" if n % 50 == 0 else "common"}) for n in range(300)]
    index = indexed(*notes, OTHERS[1])
    assert sorted(found(index, "backup finished", k=999)) == sorted(text for text, _ in notes)
    assert len(found(index, "backup finished", agent="rare")) == 6


def test_an_answer_is_found_through_the_question_before_it(without):
    talk = ["Which region did you pick for the replica?", "Whatever Bob wanted.", "Lunch is at noon."]
    index = indexed(*((text, {"session": "s"}) for text in talk), *OTHERS)
    assert set(found(index, "region for the replica")) == set(talk[:2])
    without("context")
    assert found(index, "region for the replica") == talk[:1]


def test_the_agent_that_a_query_names_leads():
    index = indexed(("The disk is nearly full.", {"agent": "night-watch"}), "The disk is fine.", *OTHERS)
    assert found(index, "what did night watch say about the disk?")[0] == "The disk is nearly full."
    assert found(index, "what did Night-Watch report?") == ["The disk is nearly full."]


def test_the_time_that_a_query_names_leads():
    days = {"The deploy failed.": 40, "The deploy was slow.": 70, "The deploy went well.": 100}
    index = indexed(*((text, {"observed_at": at(days=day)}) for text, day in days.items()))
    assert found(index, "how was the deploy in February?")[0] == "The deploy failed."
    assert found(index, "how was the deploy on 12 March 2026?")[0] == "The deploy was slow."
    assert found(index, "what happened yesterday?", as_of=at(days=71)) == ["The deploy was slow."]


@pytest.mark.parametrize(
    ("words", "inside", "outside"),
    [
        ("on 2026-01-05", 4.5, 5.5),
        ("in January 2026", 20, 35),
        ("in 2025", -100, 1),
        ("last Monday", 25.5, 18.5),
        ("two weeks ago", 17, 28),
        ("in the past 3 days", 29, 26),
        ("last week", 22, 10),
    ],
)
def test_periods_are_read(words, inside, outside):
    now = at(days=30.5)
    ((start, end),), rest = named_periods(f"outages {words}", now, now)
    assert start <= at(days=inside) < end
    assert not start <= at(days=outside) < end
    assert rest.split()[0] == "outages"


@pytest.mark.parametrize(
    "query", ["port 2020 may march on", "30 days of logs", "on 31 February 2026", "9999-12-31"]
)
def test_other_words_are_no_period(query):
    assert named_periods(query, at(days=0), at(days=0))[0] == []


@pytest.mark.parametrize("order", [1, -1])
def test_the_newer_of_two_values_leads(order):
    cities = ["The head office of Norvik is in Oslo.", "The head office of Norvik is in Port Moresby."][
        ::order
    ]
    late_arrival = (cities[0], {"observed_at": at(days=-9)})
    assert found(indexed(*cities, *OTHERS), "Where is Norvik's head office?")[:2] == cities[::-1]
    assert found(indexed(cities[1], late_arrival), "Where is Norvik's head office?") == cities[::-1]


def test_a_newer_note_does_not_beat_a_better_one():
    index = indexed(
        "Ravi likes green tea.", "Ravi likes football.", "Cache port is 6379.", "Cache port is 6380."
    )
    assert found(index, "What does Ravi drink?")[0] == "Ravi likes green tea."
    assert found(index, "cache port 6379")[0] == "Cache port is 6379."


CHAIN = [
    "The checkout-api depends on ledger-db.",
    "ledger-db is run by Team Heron.",
    "Team Heron sits in Porto.",
]
DECOYS = [f"Team {name} sits in the city of Graz." for name in ("Ibis", "Kite", "Lark", "Owl", "Rook")]
ASKED = "In which city is the team that runs what checkout-api depends on?"


def test_links_reach_a_fact_two_hops_away(without):
    index = indexed(*CHAIN, *DECOYS, *OTHERS)
    assert set(found(index, ASKED, k=3)) == set(CHAIN)
    without("graph")
    assert CHAIN[2] not in found(index, ASKED, k=3)


def test_no_link_passes_through_an_ended_or_filtered_note():
    index = indexed(CHAIN[0], (CHAIN[1], {"agent": "b"}), CHAIN[2], *DECOYS)
    assert CHAIN[2] not in found(index, ASKED, k=3, ended=[CHAIN[1]])
    assert not set(CHAIN[1:]) & set(found(index, ASKED, k=3, agent="a"))


def test_claims_are_links():
    index = indexed(
        ("Moved it today.", {"claim": Claim("search", "hosted on", "rack nine")}),
        ("Overheating again.", {"claim": Claim("rack nine", "state", "hot")}),
        *OTHERS,
    )
    assert found(index, "any trouble where search is hosted?")[:2] == [
        "Moved it today.",
        "Overheating again.",
    ]


def test_a_misspelt_signal_is_refused(without):
    without("grpah")
    with pytest.raises(InvalidInput, match="grpah"):
        found(indexed("note"), "note")


def test_text_that_the_model_cannot_read_is_found_by_its_characters_alone():
    notes = [
        "客户要求全额退款。",
        "数据库服务器位于上海。",
        "東京のサーバーが停止した。",
        "🔥 in the server room",
    ]
    index = indexed(*notes)
    assert [found(index, query) for query in ("退款", "🔥", "熊猫吃什么")] == [notes[:1], notes[3:], []]
    assert [found(index, query)[0] for query in ("数据库在哪里？", "サーバー")] == notes[1:3]
