import subprocess
import sys

import pytest

from accord.projections.text import entities, is_personal
from accord.projections.text.sentences import clauses, sentences
from accord.projections.text.voice import attributed


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("db-01 is in Oslo", ["db-01", "oslo"]),
        ("Mali borders Niger", ["mali", "niger"]),
        ("Malik owns billing", ["malik"]),
        ("The billing-db logs to /var/log/db.log.", ["billing-db", "/var/log/db.log"]),
        ("It is Ada Moss's, and up-to-date after 30s.", ["ada moss"]),
        ("She studied at the University of Oslo.", ["university of oslo", "university", "oslo"]),
    ],
)
def test_entities_are_whole_names_and_identifiers(text, found):
    assert entities(text) == found


def test_entities_and_normal_forms_need_no_heavy_library():
    program = (
        "import sys; from accord.projections.text import *; entities('Ada ran 5 km'); normalise('5 km');"
        "assert not {'pint', 'torch', 'numpy', 'dateutil'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def cut(how, text):
    return [text[start:end] for start, end in how(text)]


def test_sentences_do_not_end_at_titles_initials_or_decimals():
    text = "Dr. J. Moss paid 1.5 times more. Why?\nNobody knows"
    assert cut(sentences, text) == ["Dr. J. Moss paid 1.5 times more.", "Why?", "Nobody knows"]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("capacity: 1,000, peak: 95", ["capacity: 1,000", "peak: 95"]),
        ("Ada keeps bees and lives in Austin, Texas", ["Ada keeps bees", "lives in Austin, Texas"]),
        ("job=load mode=append", ["job=load", "mode=append"]),
    ],
)
def test_clauses_part_the_facts_of_a_note(text, parts):
    assert cut(clauses, text) == parts


@pytest.mark.parametrize(
    "text", ["I live in Oslo", "Today I moved", "That is my ticket", "Ana: I'm off", "You won"]
)
def test_first_and_second_person_are_personal(text):
    assert is_personal(text)


@pytest.mark.parametrize(
    "text", ["Elizabeth I died in 1603", "Disk I/O is slow", "my-service is up", "We use Go"]
)
def test_numerals_and_identifiers_are_not(text):
    assert not is_personal(text)


def test_a_note_that_says_i_is_named_only_beside_another_agents():
    mine, plain = ("I moved.", "ana"), ("Bo moved.", "bo")
    assert attributed(mine, plain) == ("ana: I moved.", "Bo moved.")
    assert attributed(mine, ("I stayed.", "ana")) == ("I moved.", "I stayed.")
    assert attributed(("Ana: I moved.", "ana"), plain)[0] == "Ana: I moved."
