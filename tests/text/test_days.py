from datetime import UTC, date, datetime

import pytest

from accord.projections.text.days import relative_days

WEDNESDAY = datetime(2026, 3, 4, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("Tomorrow", "03-05", "03-05"),
        ("the day after tomorrow", "03-06", "03-06"),
        ("last night", "03-03", "03-03"),
        ("three days ago", "03-01", "03-01"),
        ("in 10 days", "03-14", "03-14"),
        ("last Friday", "02-27", "02-27"),
        ("last Wednesday", "02-25", "02-25"),
        ("next Wednesday", "03-11", "03-11"),
        ("this Friday", "03-06", "03-06"),
        ("next week", "03-09", "03-15"),
        ("last month", "02-01", "02-28"),
        ("this year", "01-01", "12-31"),
    ],
)
def test_words_mean_days_counted_from_when_they_were_said(words, first, last):
    (days,) = relative_days(f"Due {words}.", WEDNESDAY)
    assert days == (4, 4 + len(words), *(date.fromisoformat(f"2026-{day}") for day in (first, last)))


@pytest.mark.parametrize("text", ["As of today it costs 5", "the last Friday of each month", "Due on Friday"])
def test_a_lasting_state_or_a_rule_names_no_day(text):
    assert list(relative_days(text, WEDNESDAY)) == []


def test_the_ends_of_the_calendar_do_no_harm():
    assert list(relative_days("yesterday or last year", datetime.min.replace(tzinfo=UTC))) == []
