import numpy as np
import pytest
from sqlalchemy import func, select

import accord
from accord.cli import run
from accord.consolidator.embedding import Reembedded
from accord.projections.models.encoder import DEFAULT_MODEL
from accord.projections.views.tables import vectors
from tests.fakes import HashEncoder, SlotJudge
from tests.helpers import texts


class Variant(HashEncoder):
    """Knows that a hound is a dog, so that a test can tell a search by meaning from one by keyword."""

    def __init__(self, name, shift, padding=0):
        super().__init__()
        self.name, self._shift, self._padding = name, shift, padding

    def encode_query(self, text):
        return np.pad(
            np.roll(super().encode_query(text.replace("hound", "dog")), self._shift), (0, self._padding)
        )


@pytest.fixture(params=[0, 8], ids=["same size", "another size"])
def models(request, monkeypatch):
    """These tests choose models by name, so the stand-ins take the place of the downloads."""
    models = {"old": Variant("old", 0), "new": Variant("new", 7, request.param)}
    by_name = models | {DEFAULT_MODEL: models["old"]}
    monkeypatch.setattr("accord.projections.models.encoder.load_encoder", by_name.get)
    monkeypatch.setattr("accord.consolidator.judge.Judge", SlotJudge)
    monkeypatch.setattr("accord.consolidator.embedding.BATCH", 2)
    return models


@pytest.fixture
def filled(models, store):
    store.observe_many({"text": text, "agent": "a"} for text in ("dog", "cat", "emu", "yak", "elk"))
    store.consolidate()
    return store


def stored(log):
    with log.database.read() as connection:
        return dict(connection.execute(select(vectors.c.model, func.count()).group_by(vectors.c.model)).all())


def test_another_model_is_noticed_and_one_command_changes_over(db, log, filled, monkeypatch, capsys):
    monkeypatch.setenv("ACCORD_EMBEDDING_MODEL", "new")
    with accord.connect(db) as reopened:
        for call in (lambda: reopened.recall("hound"), reopened.consolidate):
            with pytest.raises(accord.ModelError, match=r"embedded with old.*accord reembed"):
                call()
        assert run(["reembed", "--db", db]) == 0
        assert "5 observations" in capsys.readouterr().out
        assert texts(reopened.recall("hound")) == ["dog"]
    assert stored(log) == {"new": 5}


def test_recall_and_passes_go_on_during_the_change(db, log, filled, models, monkeypatch):
    monkeypatch.setenv("ACCORD_EMBEDDING_MODEL", "new")
    answers = []

    def meanwhile(batch):
        if "emu" in batch:
            filled.observe("owl", agent="a")
            filled.consolidate()
            with accord.connect(db) as newcomer:
                answers.extend(texts(store.recall("hound")) for store in (filled, newcomer))

    models["new"].before = meanwhile
    assert filled.reembed().observations == 6
    assert answers == [["dog"], ["dog"]]
    monkeypatch.delenv("ACCORD_EMBEDDING_MODEL")
    models["old"].encode_query = None
    with accord.connect(db) as later:
        assert texts(filled.recall("hound")) == texts(later.recall("hound")) == ["dog"]
    assert stored(log) == {"new": 6}


def test_an_interrupted_change_harms_nothing_and_resumes(filled, models):
    models["new"].before = lambda batch: 1 / ("elk" not in batch)
    with pytest.raises(accord.ModelError, match="position 5"):
        filled.reembed("new")
    assert texts(filled.recall("hound")) == ["dog"]
    models["new"].before = lambda batch: None
    done = filled.reembed("new")
    assert (done.previous, done.model, done.observations) == ("old", "new", 1)
    assert filled.reembed("new").observations == 0


def test_a_pass_caught_by_the_change_embeds_again_with_the_new_model(log, filled, models):
    def change_over(batch):
        models["old"].before = lambda batch: None
        filled.reembed("new")

    filled.observe("owl", agent="a")
    models["old"].before = change_over
    assert filled.consolidate().error is None
    assert stored(log) == {"new": 6}


def test_a_recall_caught_by_the_change_starts_again(filled, models):
    encode = models["old"].encode_query

    def change_over(text):
        filled.reembed("new")
        filled.recall("cat")
        return encode(text)

    models["old"].encode_query = change_over
    assert texts(filled.recall("hound")) == ["dog"]


def test_notes_that_no_pass_has_reached_are_embedded_too(log, models, store):
    store.observe("dog", agent="a")
    assert store.reembed("new") == Reembedded("new", None, 1)
    assert stored(log) == {"new": 1}
