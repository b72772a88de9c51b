import io
import json

import pytest

import accord
from tests.helpers import connect, texts

CLEAN = """text,agent,observed_at,tags,confidence
"The pool holds 100, at most.",monitor,2026-03-14T09:30:00Z,ops,0.8
Café is open.,scout,2026-03-15T00:00:00Z,,
"""
ROWS = [
    {
        "text": "The pool holds 100, at most.",
        "agent": "monitor",
        "observed_at": "2026-03-14T09:30:00Z",
        "tags": ["ops"],
        "confidence": 0.8,
    },
    {"text": "Café is open.", "agent": "scout", "observed_at": "2026-03-15", "tags": None},
]
SEMICOLONS = """text;agent;observed_at;tags;confidence
The pool holds 100, at most.;monitor;14.03.2026 09:30;ops;0,8
Café is open.;scout;15.03.2026;;
"""
AS_SAVED = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "a hint for spreadsheets": "sep=;\n" + SEMICOLONS,
    "other headings": CLEAN.replace("text,agent,observed_at", " Text ,AGENT,Observed At"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "title rows": "Memory\nExported by ops, March 2026\n\n" + CLEAN,
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "other dates": CLEAN.replace("2026-03-14T09:30:00Z", "3/14/2026 9:30 AM").replace(
        "2026-03-15T00:00:00Z", "15 Mar 2026"
    ),
    "seconds since 1970": CLEAN.replace("2026-03-14T09:30:00Z", "1773480600").replace("0.8", "80%"),
    "JSON": "\ufeff" + json.dumps(ROWS, indent=2),
    "JSON Lines": "\r\n\r\n".join(map(json.dumps, ROWS)),
}


@pytest.fixture
def store():
    with connect() as store:
        yield store


def load(store, text, **options):
    result = store.import_file(io.BytesIO(text.encode() if isinstance(text, str) else text), **options)
    return result.added, result.skipped


def payloads(store):
    return [(event.agent, event.payload) for event in store.events()]


@pytest.mark.parametrize("saved", AS_SAVED)
def test_a_file_as_people_save_it_is_the_clean_one(store, saved):
    assert load(store, AS_SAVED[saved]) == (2, 0)
    assert payloads(store) == [
        ("monitor", {"text": "The pool holds 100, at most.", "tags": ["ops"], "confidence": 0.8}),
        ("scout", {"text": "Café is open."}),
    ]
    assert load(store, CLEAN) == (0, 2)


def test_a_second_run_adds_only_new_rows_and_revives_nothing(store):
    assert load(store, "text\nup\ndown\nup\n", agent="a") == (3, 0)
    store.forget(next(m for m in store.memories() if m.text == "down").id, agent="a")
    assert load(store, "text\nup\ndown\nup\nslow\n", agent="a") == (1, 3)
    assert texts(store.memories()) == ["up", "up", "slow"]


def test_other_columns_become_a_claim_or_metadata(store):
    load(store, 'Note,Author,Subject,Attribute,Value,Ticket No\n"two\r\nlines",a,pool,size,100,007\n')
    claim = {"subject": "pool", "attribute": "size", "value": "100"}
    assert payloads(store) == [
        ("a", {"text": "two\nlines", "claim": claim, "metadata": {"Ticket No": "007"}})
    ]


@pytest.mark.parametrize(("other", "month"), [("14/03/2026", 2), ("03/14/2026", 1)])
def test_another_row_can_settle_an_ambiguous_date(store, other, month):
    load(store, f"text,date,confidence\nnote,01/02/2026,n/a\nother,{other},-\n", agent="a")
    assert [event.observed_at.month for event in store.events()] == [month, 3]


@pytest.mark.parametrize(("day_first", "month"), [(True, 2), (False, 1)])
def test_an_ambiguous_date_is_read_as_told(store, day_first, month):
    load(store, "text,date\nnote,01/02/2026\n", agent="a", day_first=day_first)
    assert next(store.events()).observed_at.month == month


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "text,agent,date\nok,a,\nnote,a,01/02/2026",
            "line 3: observed_at '01/02/2026' could be day or month first",
        ),
        ("text,agent,date\nnote,a,March 14", "line 2: observed_at 'March 14' lacks"),
        ("text,agent,date\nnote,a,46095", "line 2: observed_at '46095' is not a time"),
        ("text,agent,date\nnote,a,14 Mar 2026 09:30 CST", "line 2: observed_at .* is not a time"),
        ('Title\ntext,agent\n"a\nb",a\n,a', "line 5: text is required"),
        ("text,agent\nred, green,a", "line 2 has a value under no heading"),
        ('text,agent\n"open,a\nnext,a', "line 2 is not CSV"),
        ("text,Text\na,b", "'text' comes twice"),
        ("text\nnote", "line 2: agent is required; add it, or pass --agent"),
        ("name,size\npool,100", "column headed 'text'"),
        ("text,agent\nCafé,a".encode("cp1252"), "not UTF-8"),
        ("text,agent\nnote,a".encode("utf-16"), "not UTF-8"),
        ('{"text": "ok", "agent": "a"}\n\n{"text": "cut', "line 3 is not JSON"),
        ('{"text": "ok", "agent": "a"}\n{"text": "a\\u0000", "agent": "a"}', "line 2: text contains a NUL"),
        ('[{"text": "ok", "agent": "a"}, 7]', "item 2: expected an object"),
        ('[{"text": "ok", "agent": "a"}, {"te', "item 2 is not JSON"),
        ('{\n"notes": []\n}', 'no "results"'),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_added(store, text, message):
    with pytest.raises(accord.InvalidInput, match=message):
        load(store, text)
    assert list(store.events()) == []


def test_the_mcp_memory_servers_file_keeps_entities_notes_and_relations(store, judge):
    rows = [
        {"type": "entity", "name": "billing-db", "entityType": "database", "observations": ["Runs in Oslo"]},
        {"type": "relation", "from": "checkout", "to": "billing-db", "relationType": "depends_on"},
        {"type": "relation", "from": "checkout", "to": "cache", "relationType": "depends_on"},
    ]
    load(store, "\n".join(map(json.dumps, rows)))
    store.consolidate()
    assert texts(store.memories("current")) == [
        "billing-db is of type database",
        "billing-db: Runs in Oslo",
        "checkout depends on billing-db",
        "checkout depends on cache",
    ]
    assert len(store.entity("billing-db").memories) == 3


@pytest.mark.parametrize("indent", [None, 2])
def test_mem0s_users_do_not_replace_each_others_facts(store, judge, indent):
    shared = {"hash": "9f", "metadata": {"topic": "home"}, "agent_id": "helper", "updated_at": None}
    results = [
        {
            "id": "1",
            "memory": "home is Oslo",
            "user_id": "u1",
            "created_at": "2026-01-01T09:00:00-08:00",
            **shared,
        },
        {
            "id": "2",
            "memory": "home is Lima",
            "user_id": "u2",
            "created_at": "2026-02-01T09:00:00-08:00",
            **shared,
        },
    ]
    relations = [{"source": "u1", "relationship": "knows", "target": "u2"}]
    assert load(store, json.dumps({"results": results, "relations": relations}, indent=indent)) == (3, 0)
    store.consolidate()
    assert texts(store.memories("current")) == ["home is Oslo", "home is Lima", "u1 knows u2"]
    (hit,) = store.recall("home", where={"user_id": "u1", "topic": "home"})
    assert (hit.agents, hit.valid_from.isoformat()) == (["helper"], "2026-01-01T17:00:00+00:00")


@pytest.mark.parametrize("text", ["", "\n", "[]", '{"results": []}', "text,agent\n"])
def test_a_file_with_no_rows_adds_nothing(store, text):
    assert load(store, text) == (0, 0)
