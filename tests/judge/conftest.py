import pytest

import accord
from accord.consolidator.judge import Judge, Pair
from accord.memory.observations import Observation
from tests.helpers import at


@pytest.fixture(autouse=True)
def no_llm(monkeypatch):
    for name in ("URL", "MODEL", "KEY", "BUDGET"):
        monkeypatch.delenv(f"ACCORD_LLM_{name}", raising=False)


@pytest.fixture
def store(tmp_path):
    """The judge does not touch the database, so one kind is enough."""
    with accord.connect(tmp_path / "store.db") as store:
        yield store


def judged(first, second, *, agents=("one", "one"), days=(0, 0), judge=None):
    notes = [
        Observation(id=str(n), position=n, text=text, agent=agent, observed_at=at(days=day), recorded_at=at())
        for n, (text, agent, day) in enumerate(zip((first, second), agents, days, strict=True), 1)
    ]
    (verdict,) = (judge or Judge()).compare([Pair(*notes)])
    return verdict


def decided(verdict):
    """The relation, if the verdict is sure enough to act on."""
    return verdict.relation if verdict.sure else None
