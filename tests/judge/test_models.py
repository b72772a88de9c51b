import shutil

import numpy as np
import pytest

from accord import ModelError
from accord.consolidator.judge import models
from accord.projections.models.cache import quietly
from accord.projections.models.hub import model_folder

ALL = [models.SCREEN, models.ENGLISH, models.MULTILINGUAL]
PAIRS = [
    ("The VPN needs MFA.", "Signing in to the VPN takes a second factor."),
    ("Cache port is 6379, and it logs to /var/log/cache.", "Moved the cache to port 6380."),
    ("Mali borders Niger", "Malik owns billing"),
    ("Nils keeps bees. " * 30, "Nils walks to work. " * 20),
]


@pytest.mark.parametrize("judge", ALL, ids=lambda judge: judge.name)
def test_the_8_bit_graph_answers_as_the_adapted_model_does(judge):
    with quietly():
        from transformers import AutoTokenizer

        from accord.consolidator.judge.prepare import adapted

        source = model_folder(judge.base, judge.revision)
        given = AutoTokenizer.from_pretrained(source)(PAIRS, padding=True, return_tensors="pt")
        exact = adapted(source, judge.adapter)(**given).logits[:, :5].softmax(1).detach().numpy()
    if judge is models.SCREEN:
        rounded = models.screen(PAIRS)
    else:
        rounded = [models.predict(judge, *pair).chances for pair in PAIRS]
    assert np.abs(exact - np.array(rounded)[:, :5]).max() < 0.15


def test_a_base_model_with_other_files_is_refused(tmp_path):
    from accord.consolidator.judge.prepare import prepare

    judge = models.SCREEN
    source = shutil.copytree(model_folder(judge.base, judge.revision), tmp_path / "source")
    with (source / "config.json").open("a") as file:
        file.write(" ")
    with pytest.raises(ModelError, match="not those that the judge was trained on"):
        prepare(source, judge.sha256, judge.adapter, tmp_path)


def test_the_shipped_weights_stay_small():
    assert sum(file.stat().st_size for file in models.SCREEN.adapter.parent.iterdir()) <= 30_000_000
