import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import accord
from accord.cli import run
from accord.projections.prompts import count_tokens
from tests.helpers import at, connect, texts


@pytest.fixture
def store(default_models):
    with connect() as store:
        yield store


def test_a_rendered_hit_shows_confidence_age_sources_and_disputes(store):
    for agent, port in (("scanner", 1), ("probe", 1), ("wiki", 2)):
        store.observe(f"port is {port}", agent=agent, observed_at=at())
    store.consolidate()
    first, second = store.recall("port")
    assert accord.render([first], now=at(hours=3)).splitlines()[1:] == [
        f'- "port is 1" (disputed, confidence {first.confidence:.2f}, 3h ago, by probe scanner, {first.id})',
        f'  disputed by "port is 2" ({second.confidence:.2f})',
    ]
    assert accord.render([]) == "No relevant notes."


@given(
    st.text(st.sampled_from('"\\\n\r<>/\u2028\u202e\x1b\x85\U000e0041a 東') | st.characters(codec="utf-8"))
)
def test_no_text_or_name_breaks_out_of_its_quotes(text):
    fields = dict.fromkeys(["observation_ids", "rivals", "tags"], ())
    fields |= {"valid_from": at(), "valid_to": None, "last_seen": at(), "confidence": 0.5}
    _, line = accord.render(
        [accord.Memory(id="m1", text=text, status="current", agents=[text], **fields)]
    ).splitlines()
    assert json.JSONDecoder().raw_decode(line, 2)[0] == text
    assert not set(line) & set("<>\u202e\x1b\U000e0041")


def test_max_tokens_keeps_the_best_whole_hits_that_fit(store):
    store.observe_many(
        {"text": f"backup of volume{n} finished without errors", "agent": "a"} for n in range(12)
    )
    store.observe("backup finished, " * 400, agent="a")
    short = [text for text in texts(store.recall("backup finished", k=20)) if len(text) < 99]
    for budget in (100, 200, 300):
        hits = store.recall("backup finished", k=20, max_tokens=budget)
        assert texts(hits) == short[: len(hits)]
        assert budget - 50 < count_tokens(accord.render(hits)) <= budget
    assert texts(store.recall("backup finished", max_tokens=20)) == short[:1]
    assert store.recall("backup finished", max_tokens=2) == []
    with pytest.raises(accord.InvalidInput, match="max_tokens"):
        store.recall("backup", max_tokens=0)


def test_the_command_prints_a_prompt(store, capsys):
    store.observe("port is 1", agent="a")
    assert run(["recall", "port", "--prompt", "--max-tokens", "100"]) == 0
    assert capsys.readouterr().out == accord.render(store.recall("port")) + "\n"
