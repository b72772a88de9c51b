"""Which pairs the judge is asked about, and what the log keeps of its answers."""

import io
import json

from accord.memory.events import Verdict
from tests.helpers import at, connect, statuses


class Scripted:
    """Answers by the pair of texts, and otherwise that they are unrelated."""

    version = "scripted"

    def __init__(self, verdicts):
        self.verdicts, self.asked = verdicts, []

    def start_pass(self):
        pass

    def compare(self, pairs):
        texts = [(pair.first.text, pair.second.text) for pair in pairs]
        self.asked += texts
        return [self.verdicts.get(pair, Verdict("unrelated", 0.9, "script")) for pair in texts]


CONFLICT, ALIKE = Verdict("conflict", 0.9, "script"), Verdict("same", 0.6, "script", sure=False)


def tell(store, *notes):
    for day, text in enumerate(notes):
        store.observe(text, agent="a", observed_at=at(days=day))
    return store.consolidate()


def test_an_update_reaches_a_wording_that_shares_no_word_with_it(encoder):
    first, reworded, update = "gate code 1234", "entry pin unchanged", "gate code 9999"
    judge = Scripted({(first, reworded): ALIKE, (first, update): CONFLICT, (reworded, update): CONFLICT})
    with connect(judge=judge) as store:
        report = tell(store, first, reworded, *(f"gate code 9999 sign{n}" for n in range(4)), update)
        assert statuses(store)[:2] == [(first, "superseded"), (reworded, "superseded")]
    assert report.merged == 0


def test_the_log_holds_the_verdict_that_the_judge_gave(encoder):
    one, other, update = "gate code 1234", "entry pin 5678", "gate code 9999"
    detail = Verdict("detail", 0.9, "script", fuller="second")
    unsure = Verdict("conflict", 0.6, "script", sure=False)
    judge = Scripted({(one, other): unsure, (one, update): CONFLICT, (other, update): detail})
    with connect(judge=judge) as store:
        tell(store, one, other, *(f"gate code 9999 sign{n}" for n in range(4)), update)
        store.export(exported := io.BytesIO())
    events = [json.loads(line) for line in exported.getvalue().splitlines()]
    decision = [event["payload"] for event in events if event.get("type") == "consolidated"][-1]
    assert [(c["first"], c["verdict"]["relation"]) for c in decision["comparisons"]] == [
        (1, "conflict"),
        (2, "detail"),
    ]


def test_a_note_like_a_superseded_one_meets_what_replaced_that(encoder):
    first, second, third = "gate code 1234", "entry pin changed", "gate code 9999"
    judge = Scripted({(first, second): CONFLICT, (second, third): CONFLICT})
    with connect(judge=judge) as store:
        tell(store, first, second, *(f"gate code 9999 sign{n}" for n in range(4)), third)
        assert statuses(store)[:2] == [(first, "superseded"), (second, "superseded")]
