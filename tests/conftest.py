import pytest
from hypothesis import HealthCheck, settings

from accord.memory.db.database import Database
from accord.memory.log import Log
from tests.fakes import HashEncoder, SlotJudge
from tests.helpers import connect, require, stand_ins
from tests.postgres import Postgres, find_programs

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    require(find_programs(), "PostgreSQL is not installed, so that half of the storage tests was skipped")
    with Postgres() as server:
        yield server


@pytest.fixture(autouse=True)
def away_from_the_users_store(tmp_path, monkeypatch):
    monkeypatch.setenv("ACCORD_DB", str(tmp_path / "default.db"))


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """The location of a store that does not exist yet, on each database in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "store.db")
    return request.getfixturevalue("postgres").new_store()


@pytest.fixture
def log(db):
    database = Database(db)
    yield Log(database, "default")
    database.close()


@pytest.fixture
def store(db, request):
    # Whatever their order among the test's arguments, the stand-ins have to exist first.
    for name in {"encoder", "judge", "models"} & set(request.fixturenames):
        request.getfixturevalue(name)
    with connect(db) as store:
        yield store


@pytest.fixture
def encoder(monkeypatch):
    """Stands in for the embedding model, where a test is about other logic or injects a fault."""
    encoder = HashEncoder()
    monkeypatch.setitem(stand_ins, "encoder", encoder)
    return encoder


@pytest.fixture
def judge(monkeypatch, encoder):
    """Stands in for the judge's models, likewise."""
    judge = SlotJudge()
    monkeypatch.setitem(stand_ins, "judge", judge)
    return judge


@pytest.fixture
def default_models(monkeypatch, encoder, judge):
    """The same stand-ins for the command and the server, which cannot be handed models."""
    monkeypatch.setattr("accord.projections.models.encoder.load_encoder", lambda name: encoder)
    monkeypatch.setattr("accord.consolidator.judge.Judge", lambda: judge)
    monkeypatch.setattr("accord.services.VERSION", judge.version)
