import pytest

from tests.judge.conftest import decided, judged

REPORT = " ".join(f"Check {n} of the night shift passed without remarks." for n in range(200))


@pytest.mark.parametrize(
    ("first", "second", "outdated"),
    [
        (
            "capacity: 100 connections, peak observed: 95",
            "capacity: 200 connections",
            "capacity: 100 connections",
        ),
        ("Nils Aho keeps bees and lives in Oslo.", "Nils Aho lives in Lima.", "lives in Oslo."),
        ("The VPN is enabled and logs to /var/log/vpn.", "The VPN is not enabled.", "The VPN is enabled"),
        ("The standup is at 9:00 in room 4.", "The standup moved to 10:00.", "9:00"),
    ],
)
def test_a_conflict_marks_only_the_outdated_fact(first, second, outdated):
    verdict = judged(first, second)
    assert verdict.relation == "conflict"
    assert (first[slice(*verdict.first_span)], verdict.second_span) == (outdated, None)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("web-01 cpu: 40%, memory: 60%", "web-01 cpu: 55%, memory: 70%"),
        ("Nils Aho keeps bees and lives in Oslo.", "Nils Aho keeps bees and lives in Lima."),
        (f"{REPORT} The pool holds 100 connections.", f"{REPORT} The pool holds 200 connections."),
    ],
    ids=["fields", "clauses", "report"],
)
def test_a_note_whose_every_fact_is_restated_or_outdated_may_be_superseded(first, second):
    verdict = judged(first, second)
    assert (verdict.relation, verdict.first_span) == ("conflict", None)


@pytest.mark.parametrize(
    "opening", [REPORT, "word " * 2000, "字" * 300], ids=["sentences", "unbroken", "dense"]
)
def test_long_notes_are_not_judged_by_their_beginning(opening):
    assert decided(judged(f"{opening} Ann has the key.", f"{opening} Rain is expected.")) == "unrelated"


def test_a_short_note_outdates_one_sentence_of_a_long_one():
    report = f"{REPORT} The pool holds 100 connections. {REPORT}"
    verdict = judged(report, "The pool holds 200 connections.")
    assert (verdict.relation, report[slice(*verdict.first_span)]) == (
        "conflict",
        "The pool holds 100 connections.",
    )


def test_a_long_note_with_one_more_sentence_adds_detail():
    verdict = judged(REPORT, f"{REPORT} Ann has the key.")
    assert (decided(verdict), verdict.fuller) == ("detail", "second")


def test_reports_on_two_hosts_do_not_conflict():
    first, second = (
        f"Report on db-01. {REPORT} The disk is full.",
        f"Report on db-02. {REPORT} The disk is empty.",
    )
    assert judged(first, second).relation == "unrelated"


def test_the_same_steps_in_another_order_are_not_merged():
    steps = ["Stop the database.", "Delete the files."]
    assert decided(judged(" ".join([REPORT, *steps]), " ".join([REPORT, *steps[::-1]]))) is None


@pytest.mark.parametrize(
    "unit", ["a", "1", "1 ", "A ", "a-", "a, ", "1.", "Ab. ", "one ", "(", "I ", "`", "? "]
)
def test_the_longest_text_of_any_shape_gets_a_verdict(unit):
    text = unit * (65_000 // len(unit))
    assert decided(judged(f"{text} Ann left.", f"{text} Rain fell.")) in ("unrelated", None)
