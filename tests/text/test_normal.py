import pytest
from hypothesis import given
from hypothesis import strategies as st

from accord.memory.observations import Claim
from accord.projections.text import claim_key, normalise


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The VPN needs MFA.", "the VPN needs MFA"),
        ("The VPN needs MFA!", "  the vpn\nneeds mfa "),
        ("Ravi’s café is open.", "Ravi's cafe\u0301 is open"),
        ("服务已停止。", "服务已停止"),
    ],
)
def test_spacing_case_and_the_last_stop_do_not_matter(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It is -5 outside", "It is 5 outside"),
        ("The dose is 1.5", "The dose is 15"),
        ("We use C++", "We use C"),
        ("It draws 5 mW", "It draws 5 MW"),
        ("The link does 5 Mb", "The link does 5 MB"),
        ("The VPN needs MFA?", "The VPN needs MFA."),
        ("size > 10", "size < 10"),
        ("Logs are in /Data", "Logs are in /data"),
        ("Pass -v to it", "Pass -V to it"),
        ('The password is "Otter"', 'The password is "otter"'),
        ("The area is 10²", "The area is 102"),
        ("Run git add .", "Run git add"),
    ],
)
def test_nothing_that_carries_meaning_is_blurred(one, other):
    assert normalise(one) != normalise(other)


@given(st.text())
def test_digits_and_signs_survive(text):
    def kept(written):
        return [mark for mark in written if mark in "0123456789+?%$"]

    assert kept(normalise(text)) == kept(text)


def value(given):
    return claim_key(Claim("pool", "size", given))[1]


@pytest.mark.parametrize(
    "forms",
    [
        (100, "100", 100.0, "100.0", "one hundred"),
        (1000, "1,000", "1k"),
        ("30s", "30 seconds", "0.5 min", "30000 ms"),
        ("2026-03-14", "March 14, 2026", "14 Mar 2026"),
        ("3pm", "15:00"),
        (True, "true", "True"),
        ("Pro", " pro"),
        (0, -0.0),
    ],
)
def test_a_claims_value_is_one_however_written(forms):
    assert len({value(form) for form in forms}) == 1


@pytest.mark.parametrize(
    "forms",
    [
        ("1.10", "1.1"),
        ("007", 7),
        (True, 1),
        ("5 mW", "5 MW"),
        ("30s", 30),
        ("03/04/2026", "04/03/2026"),
        ("$5", "€5"),
        (2**63, 2**63 + 1),
        ("123456789012345678 bytes", "123456789012345679 bytes"),
        ("+4712345678", "4712345678"),
    ],
)
def test_different_values_stay_different(forms):
    assert value(forms[0]) != value(forms[1])


def test_a_topic_ignores_case_but_keeps_subject_and_attribute_apart():
    def topic(subject, attribute):
        return claim_key(Claim(subject, attribute, 1))[0]

    assert topic("The DB-01", "max_size") == topic("db-01", "Max size")
    assert topic("pool max", "size") != topic("pool", "max size")
    assert topic("/Data", "size") != topic("/data", "size")
