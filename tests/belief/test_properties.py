"""What must hold for any claims, with reliabilities fixed."""

import itertools
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accord.memory.db.database import Database
from accord.memory.events import Rated
from accord.memory.log import Log
from accord.memory.observations import Claim, Observation
from accord.projections.belief.confidence import DISPUTE_WINDOW, ConfidenceModel, Trust
from accord.projections.belief.evidence import Evidence
from accord.projections.belief.timeline import Timeline
from accord.services import Configuration
from accord.store import LocalStore
from tests.helpers import at, stand_ins

RELIABILITY = {"a": 0.95, "b": 0.8, "c": 0.7, "d": 0.3, "e": 0.05}
minutes = st.one_of(st.integers(0, 200), st.integers(0, 5000))
reports = st.lists(
    st.tuples(st.sampled_from(list(RELIABILITY)), st.integers(1, 3), minutes),
    min_size=1,
    max_size=12,
    unique_by=lambda report: report[2],
)


def confidences(history, newcomer=0.8):
    """Of the values that stand, from (agent, value, minute) in order of arrival."""
    evidence, statements = Evidence(), {}
    for position, (agent, value, minute) in enumerate(history, 1):
        when, claim = at(minutes=minute), Claim("s", "a", value)
        evidence.observations[position] = Observation(
            id="", position=position, text="", agent=agent, observed_at=when, recorded_at=when, claim=claim
        )
        evidence.place(position, statements.setdefault(value, position))
    trust = Trust(Rated(fitted_at=0, learned={}, pinned=RELIABILITY | {"new": newcomer}), DISPUTE_WINDOW)
    timeline = Timeline(evidence, trust, evidence.assertions(evidence.group_of[1]))
    odds = ConfidenceModel(trust, at(days=30))
    return {
        value: odds.confidence(timeline.standing[s])
        for value, s in statements.items()
        if s in timeline.standing
    }


@settings(max_examples=500)
@given(reports)
def test_rival_values_sum_to_at_most_one(history):
    assert 0 < sum(confidences(history).values()) <= 1


@settings(max_examples=500)
@given(reports, st.data())
def test_repeating_never_raises_confidence(history, data):
    agent, value, minute = data.draw(st.sampled_from(history))
    latest = max(history, key=lambda report: report[2])
    for repeated, again in (((agent, value, minute), minute), (latest, latest[2] + data.draw(minutes))):
        after = confidences([*history, (*repeated[:2], again)])
        assert after.get(repeated[1], 0) <= confidences(history).get(repeated[1], 0) + 1e-12


@settings(max_examples=500)
@given(reports, st.integers(1, 3), minutes, st.floats(0, 1))
def test_one_more_independent_supporter_never_lowers_confidence(history, value, later, reliability):
    now = max(minute for *_, minute in history) + later
    before = confidences(history).get(value, 0)
    assert confidences([*history, ("new", value, now)], reliability).get(value, 0) >= before - 1e-12


@pytest.fixture
def namespaces(tmp_path, judge):
    with closing(Database(str(tmp_path / "properties.db"))) as database:
        yield (
            LocalStore(Log(database, str(number)), Configuration(**stand_ins)) for number in itertools.count()
        )


@settings(max_examples=20)
@given(reports, st.randoms(use_true_random=False), st.booleans())
def test_neither_arrival_order_nor_division_into_passes_matters(namespaces, history, rng, as_claims):
    def beliefs(arrivals, chance_of_pass):
        store = next(namespaces)
        for agent, reliability in RELIABILITY.items():
            store.rate(agent, reliability, agent="operator")
        for agent, value, minute in arrivals:
            claim = ("s", "a", value) if as_claims else None
            store.observe(f"s is {value}", agent=agent, observed_at=at(minutes=minute), claim=claim)
            if rng.random() < chance_of_pass:
                store.consolidate()
        store.consolidate()
        return sorted(
            (m.valid_from, m.valid_to, m.text, m.status, m.confidence, m.agents, [r.text for r in m.rivals])
            for m in store.memories()
        )

    assert beliefs(rng.sample(history, len(history)), 0.4) == beliefs(history, 0)
