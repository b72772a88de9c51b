import pytest
from hypothesis import given
from hypothesis import strategies as st

from accord.projections.text.values import values


def only(text):
    (value,) = values(text)
    assert value.text == text
    return value


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("250", "two hundred and fifty"),
        ("5 km", "5,000 metres"),
        ("90 minutes", "an hour and a half"),
        ("1 h 30 min", "5400s"),
        ("half an hour", "30 min"),
        ("$1.2M", "1.2 million dollars"),
        ("2 GB", "2000 MB"),
        ("100 Mbps", "12.5 MB/s"),
        ("100 °C", "212 °F"),
        ("0.0003", "3e-4"),
        ("150 basis points", "1.5%"),
        ("2026-03-14", "14th of March, 2026"),
        ("3:30 p.m.", "15:30"),
        ("noon", "12:00"),
    ],
)
def test_equal_values_are_recognised_in_any_form(one, other):
    assert only(one).equals(only(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("5 km", "3.1 miles"),
        ("2 GB", "2048 MB"),
        ("2702", "2,702 m"),
        ("#41", "41"),
        ("30m", "30 minutes"),
        ("03/04/2026", "3 April 2026"),
        ("half past seven", "19:30"),
    ],
)
def test_likely_matches_resemble_but_are_not_equal(one, other):
    assert only(one).resembles(only(other))
    assert not only(one).equals(only(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("6379", "6380"),
        ("-5", "5"),
        ("1.10", "1.1"),
        ("6 weeks", "6 months"),
        ("1 km", "1005 m"),
        ("5 mW", "5 MW"),
        ("8 Mb", "8 MB"),
        ("$5", "€5"),
        ("9am", "9pm"),
        ("03/04/2026", "04/03/2026"),
        ("db-01", "db-02"),
        ("/srv/Data", "/srv/data"),
        ("10.0.0.1", "10.0.0.10"),
        ("9f3ac2", "9f3ac3"),
    ],
)
def test_different_values_neither_equal_nor_resemble(one, other):
    one, other = only(one), only(other)
    assert not any([one.equals(other), one.resembles(other), one.refines(other), other.refines(one)])


@pytest.mark.parametrize(
    ("sharp", "vague"), [("8.13.2", "8"), ("3 May 2024", "2024"), ("3 May 2024", "May 3")]
)
def test_a_more_exact_value_refines_a_vaguer_one(sharp, vague):
    assert only(sharp).refines(only(vague))
    assert not only(vague).refines(only(sharp))


def test_ordinary_words_are_not_taken_for_units():
    assert [value.text for value in values("12 units, 3 in stock, 4 at most, 5 are late")] == [
        "12",
        "3",
        "4",
        "5",
    ]


PIECES = [
    *"0123456789 .,:-/%$°²eETkm",
    "May ",
    " per ",
    "half ",
    "ſix",
    "twenty",
    " hundred",
    "pm",
    "km",
    "٣",
]


@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=30).map("".join)))
def test_values_are_spans_of_the_text_in_order(text):
    end = 0
    for value in values(text):
        assert end <= value.start < value.end
        assert text[value.start : value.end] == value.text
        end = value.end
