import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accord.consolidator.judge import Judge, models
from tests.judge.conftest import decided, judged

SAME = [
    ("The VPN needs MFA.", "the VPN needs MFA"),
    ("Nils walks 3 km to work.", "Nils walks 3,000 metres to work."),
    ("The pool holds 100 connections.", "The pool has a capacity of one hundred connections."),
    ("Finance approved the Orlov budget.", "The Orlov budget was approved by finance."),
    ("The cert for mail-02 expires on 2027-03-14.", "mail-02's certificate expires March 14, 2027."),
]
CONFLICTS = [
    ("Cache port is 6379", "Cache port is 6380"),
    ("Ravi likes tea", "Ravi does not like tea"),
    ("Plan is Free", "Plan is Pro"),
    ("capacity is 100", "capacity is 200"),
    ("Nils Aho lives in Oslo.", "Nils Aho lives in Lima."),
    ("The trial lasts 6 weeks.", "The trial lasts 6 months."),
    ("The CEO of Orlov is Ann Lee.", "Bo Ray is the CEO of Orlov."),
]
COMPATIBLE = [
    ("db-01 is in Oslo", "db-02 is in Lima"),
    ("Mali borders Niger", "Malik owns billing"),
    ("Nils Aho speaks French.", "Nils Aho speaks German."),
    ("checkout depends on Redis.", "checkout depends on Kafka."),
    ("In staging the pool holds 10 connections.", "In production the pool holds 100 connections."),
    ("Orlov's revenue in 2023 was $4M.", "Orlov's revenue in 2024 was $5M."),
    ("We plan to raise the pool to 200 connections.", "The pool holds 100 connections."),
    ("Is the pool size 200?", "The pool size is 100."),
    ("Is the VPN down?", "Is the VPN up?"),
    ("Marius Kolden was born in Bergen.", "Marit Kolden was born in Bergen."),
    ("capacity: 100 connections, peak observed: 95", "capacity: 100 connections, connection timeout: 30s"),
    ("host=db-01 cores=8", "host=db-01 disks=4"),
]


@pytest.mark.parametrize(("first", "second"), SAME)
def test_duplicates_are_the_same(first, second):
    assert decided(judged(first, second)) == "same"


@pytest.mark.parametrize(("first", "second"), CONFLICTS)
def test_another_value_is_a_conflict_that_may_supersede(first, second):
    verdict = judged(first, second)
    assert (decided(verdict), verdict.first_span, verdict.second_span) == ("conflict", None, None)


@pytest.mark.parametrize(("first", "second"), COMPATIBLE)
def test_look_alikes_are_unrelated(first, second):
    assert judged(first, second).relation == "unrelated"


@pytest.mark.parametrize(
    ("longer", "shorter"),
    [
        ("Nils lives in Oslo and keeps bees.", "Nils lives in Oslo."),
        ("search-01 runs Elasticsearch 8.13.2.", "search-01 runs Elasticsearch 8."),
        ("The loader is flaky. Clearing the task usually gets it through.", "the loader is flaky"),
    ],
)
def test_detail_names_the_fuller_note_in_either_order(longer, shorter):
    one, other = judged(longer, shorter), judged(shorter, longer)
    assert (decided(one), one.fuller, decided(other), other.fuller) == ("detail", "first", "detail", "second")


@settings(max_examples=25)
@given(
    st.sampled_from(["Set the limit to {}.", "Build {} passed", "Ask Ann about db-{}.", "It weighs {} kg"]),
    st.lists(st.integers(0, 10**9), min_size=2, max_size=2, unique=True),
)
def test_notes_with_different_numbers_are_never_joined(frame, numbers):
    assert decided(judged(*map(frame.format, numbers))) not in ("same", "detail")


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("Der Server eichel-03 steht in Bremen.", "Der Server eichel-03 steht in Leipzig.", "conflict"),
        ("El puerto de la caché es 6379.", "El puerto de la caché es 6380.", "conflict"),
        ("Le serveur est en panne.", "Le serveur est tombé en panne.", "same"),
        ("服务的副本数是 3。", "服务的副本数是 8。", "conflict"),
        ("Сервер находится в Осло.", "Сервер находится в Лиме.", "conflict"),
        ("山田さんは大阪に住んでいます。", "佐藤さんは京都に住んでいます。", "unrelated"),
    ],
)
def test_other_languages_go_to_the_multilingual_model(first, second, relation):
    verdict = judged(first, second)
    assert (decided(verdict), verdict.stage) == (relation, "multilingual")
    assert decided(judged(first, first + " ")) == "same"


@pytest.mark.parametrize("second", ["I live in Lima.", "I live in Oslo.", "My home is in Oslo."])
def test_two_agents_who_say_i_speak_of_two_people(second):
    assert decided(judged("I live in Oslo.", second, agents=("ann", "bo"))) == "unrelated"


def test_one_agent_who_says_i_can_contradict_itself():
    assert decided(judged("I live in Oslo.", "I live in Lima.")) == "conflict"


def test_small_talk_is_not_disputed():
    turns = "Ann: Sure thing, Bo! Keep going, you can do it!", "Ann: No doubt, Bo. You can do it, keep it up!"
    assert judged(*turns).relation != "conflict"
    assert decided(judged(turns[0], turns[0])) == "same"


def test_a_turn_of_dialogue_outdates_only_its_own_speakers():
    assert decided(judged("Ann: I live in Oslo.", "Bo: I live in Lima.")) == "unrelated"
    assert decided(judged("Ann: I live in Oslo.", "Ann: I live in Lima.")) == "conflict"


def test_a_label_and_the_word_your_do_not_switch_detection_off():
    notes = (f"Reminder: your deploy window is on {day}. Keep it free." for day in ("Monday", "Thursday"))
    assert judged(*notes).relation == "conflict"


@pytest.mark.parametrize(
    ("first", "second", "changed"),
    [
        ("The wiki is down.", "The wiki is back up.", "first"),
        ("The printer is on floor 2.", "Moved the printer to floor 5.", "first"),
        ("The printer is on floor 2.", "The printer is on floor 5.", None),
    ],
)
def test_news_of_a_change_is_told_from_another_opinion(first, second, changed):
    verdict = judged(first, second, agents=("ann", "bo"))
    assert (decided(verdict), verdict.changed) == ("conflict", changed)


@pytest.mark.parametrize(
    ("second", "day", "relation"),
    [
        ("Ida has a driving lesson tomorrow at 3pm.", 0, "same"),
        ("Ida has a driving lesson today at 3pm.", 1, "same"),
        ("Ida has a driving lesson tomorrow at 4pm.", 0, "conflict"),
        ("Ida has a driving lesson tomorrow at 3pm.", 90, "unrelated"),
        ("Ida has a driving lesson tomorrow at 4pm.", 90, "unrelated"),
    ],
)
def test_relative_days_are_read_against_when_they_were_observed(second, day, relation):
    assert judged("Ida has a driving lesson tomorrow at 3pm.", second, days=(0, day)).relation == relation


@pytest.mark.parametrize(
    ("frame", "relation"), [("The queue depth is {}.", "conflict"), ("Order A-{} was shipped.", "unrelated")]
)
def test_a_stream_of_notes_that_differ_in_figures_runs_the_models_once(frame, relation, monkeypatch):
    judge = Judge()
    judged(frame.format(10), frame.format(11), judge=judge)
    monkeypatch.delattr(models, "screen")
    monkeypatch.delattr(models, "predict")
    verdicts = [judged(frame.format(n), frame.format(n + 1), judge=judge) for n in range(12, 1400, 17)]
    assert {decided(verdict) for verdict in verdicts} == {relation}


def test_fields_are_read_alike_after_a_tab_and_a_space():
    for gap in " \t":
        verdict = judged(f"capacity:{gap}100, peak:{gap}95", f"capacity:{gap}100, timeout:{gap}30s")
        assert decided(verdict) == "unrelated"


def test_a_new_time_outdates_the_old_one_and_leaves_the_room():
    old = "The standup is at 9:00 in room 4."
    verdict = judged(old, "The standup is at 10:00.")
    assert (decided(verdict), old[slice(*verdict.first_span)]) == ("conflict", "9:00")


def test_two_accounts_of_one_event_conflict():
    assert judged("The outage started at 14:05.", "The outage started at 14:20.").relation == "conflict"


def test_two_posts_of_one_person_are_not_merged():
    posts = (f"The head of {post} of Chad is Ann Lee." for post in ("state", "government"))
    assert decided(judged(*posts)) != "same"


ODD = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=20),
    st.lists(st.sampled_from([*"?.,:5🙂-İß\u200b\n", " ", "[SEP]", "not ", "Ann ", "5 km"]), min_size=1).map(
        "".join
    ),
).filter(str.strip)


@settings(max_examples=60)
@given(ODD, ODD)
def test_any_text_gets_a_verdict_that_does_not_depend_on_the_order_of_arrival(first, second):
    one, other = judged(first, second, days=(0, 1)), judged(second, first, days=(1, 0))
    assert 0 <= one.probability <= 1
    assert (one.relation, one.probability, one.first_span) == (
        other.relation,
        other.probability,
        other.second_span,
    )


@pytest.mark.parametrize("names", [("npm", "pnpm"), ("uwsgi", "wsgi"), ("nvim", "gvim")])
def test_rare_names_that_look_alike_are_never_joined(names):
    assert decided(judged(*(f"The tool we use is {name}." for name in names))) not in ("same", "detail")
