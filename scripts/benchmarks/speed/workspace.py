"""What a run needs around it: a cache folder, the peers' environment, PostgreSQL, and fresh processes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from accord.memory.forks import cached_property
from tests.postgres import Postgres

ROOT = Path(__file__).parents[3]
COMMAND = Path(sys.executable).with_name("accord")
_PINS = Path(__file__).with_name("peers.txt")
_TORCH = "torch==2.13.0"
# Large enough to hold any peer's HNSW index. Durability stays at its defaults: fsync and synchronous_commit.
_TUNING = "shared_buffers = 2GB\nmaintenance_work_mem = 1GB\nmax_wal_size = 4GB\n"
_NO_TELEMETRY = {
    "MEM0_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}


class Workspace(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.cache = Path(os.environ.get("ACCORD_BENCH_CACHE") or ROOT / ".speed_cache").absolute()
        self.cache.mkdir(parents=True, exist_ok=True)
        # Not in the system's temporary folder, which may be in memory, where a sync costs nothing.
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(dir=self.cache)))
        self._names = count()

    def job(self, system: str, job: str, location: object, **arguments: object) -> dict:
        """Run a function of `jobs` in a new process, in the system's own environment."""
        python, settings = (sys.executable, {}) if system == "Accord" else (self._peers, _NO_TELEMETRY)
        done = subprocess.run(
            [python, "-m", "scripts.benchmarks.speed.jobs", system, job, str(location)],
            input=json.dumps(arguments),
            env=os.environ | settings | {"MEM0_DIR": str(self.scratch), "PYTHONPATH": str(ROOT)},
            cwd=self.scratch,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{job} failed for {system}:\n{done.stderr}")
        return json.loads(done.stdout.splitlines()[-1])

    def empty(self, database: str) -> str:
        """The location of a new store in SQLite or PostgreSQL, which lasts for this run."""
        name = f"accord_speed_{os.getpid()}_{next(self._names)}"
        if database == "SQLite":
            return str(self.scratch / f"{name}.db")
        url = self.new_database(name)
        self.callback(self.sql, f"DROP DATABASE {name} WITH (FORCE)")
        return url

    def copy(self, store: object) -> str:
        """Of a SQLite store, for work that changes it."""
        copied = shutil.copy(store, self.empty("SQLite"))
        os.sync()  # Or the first commit pays for the copy.
        return copied

    def new_database(self, name: str) -> str:
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, name: str) -> str:
        return make_url(self._server).set(database=name).render_as_string(hide_password=False)

    def sql(self, statement: str) -> list[tuple]:
        with psycopg.connect(self._server, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    @cached_property
    def _peers(self) -> Path:
        folder = self.cache / "peers"
        python, installed = folder / "bin" / "python", folder / _PINS.name
        if not installed.exists() or installed.read_text() != _PINS.read_text():
            print(f"Installing the peers in {folder}", flush=True)
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            for wanted in ([_TORCH], ["-r", _PINS]):
                subprocess.run([python, "-m", "pip", "install", "-q", *wanted], check=True)
            shutil.copy(_PINS, installed)
        return python

    @cached_property
    def _server(self) -> str:
        if own := os.environ.get("ACCORD_BENCH_POSTGRES"):
            return own
        return self.enter_context(_KeptPostgres(self.cache)).url("postgres")


class _KeptPostgres(Postgres):
    """conda-forge's server with pgvector, whose data stays in the cache."""

    def __init__(self, cache: Path) -> None:
        prefix = cache / "postgres"
        if not prefix.exists():
            if not shutil.which("micromamba"):
                raise SystemExit("install micromamba, or set ACCORD_BENCH_POSTGRES to a server with pgvector")
            packages = ["-c", "conda-forge", "postgresql=18", "pgvector"]
            subprocess.run(["micromamba", "create", "-q", "-y", "-p", prefix, *packages], check=True)
        super().__init__()
        self.programs, self._folder = prefix / "bin", _kept(self._folder, cache / "server")

    def __enter__(self):
        if (self._folder / "data").exists():
            self.start()
        else:
            super().__enter__()
            self.stop()
            (self._folder / "data" / "postgresql.auto.conf").write_text(_TUNING)
            self.start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "-D", "data", "-m", "fast", "-w", "stop")


def _kept(new: Path, folder: Path) -> Path:
    """`folder`, owned as `new` is."""
    folder.mkdir(exist_ok=True)
    shutil.chown(folder, new.stat().st_uid)
    new.rmdir()
    return folder
