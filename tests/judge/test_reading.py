from hypothesis import given
from hypothesis import strategies as st

from accord.consolidator.judge.reading import read
from accord.memory.observations import Observation
from tests.helpers import at

PIECES = st.lists(st.sampled_from(["I", "3 km", "3,000 metres", "tomorrow", "today", "left"]), max_size=5)


def note(text, agent, day):
    return Observation(
        id=agent, position=day, text=text, agent=agent, observed_at=at(days=day), recorded_at=at()
    )


def test_equal_values_and_days_are_written_alike():
    readings = read(note("Run 3 km tomorrow", "ann", 1), note("Today I run 3,000 metres", "bo", 2))
    assert [reading.text for reading in readings] == ["Run 3 km tomorrow", "bo: tomorrow I run 3 km"]


@given(PIECES, PIECES, PIECES)
def test_a_span_of_what_was_read_leads_back_to_the_same_words(earlier, before, after):
    text = " ".join([*before, "marker", *after])
    _, reading = read(note(" ".join(earlier), "ann", 1), note(text, "bo", 2))
    start = reading.text.index("marker")
    assert text[slice(*reading.original((start, start + len("marker"))))] == "marker"
    assert reading.original((0, len(reading.text))) == (0, len(text))
