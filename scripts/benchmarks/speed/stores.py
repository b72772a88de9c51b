"""Large stores, loaded with stand-in vectors and ready-made decisions, and kept between runs."""

import hashlib
import json
import struct
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import psycopg

import accord
from accord.memory.db.database import Database
from accord.memory.events import Comparison, Consolidated, Rated, Verdict
from accord.memory.log import Log
from accord.memory.observations import Observation, memory_id
from accord.projections.models.network import Floats
from accord.projections.views.vectors import VectorStore
from scripts.benchmarks.speed import notes
from scripts.benchmarks.speed.notes import Note
from scripts.benchmarks.speed.systems import MODEL, OWNER
from scripts.benchmarks.speed.vectors import StandIns
from scripts.benchmarks.speed.workspace import ROOT, Workspace

_PAGE = 5000


def loaded(space: Workspace, system: str, database: str, size: int) -> str:
    """The location of a store with the first `size` notes. Only read it."""
    name = f"accord_speed_{system.lower()}_{size}_{_recipe(system)}"
    fill = _fill_accord if system == "Accord" else _fill_peer
    if database == "SQLite":
        if not (file := space.cache / f"{name}.db").exists():
            fill(space, system, draft := space.empty(database), size)
            Path(draft).rename(file)
        return str(file)
    if not space.sql(f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        space.sql("DROP DATABASE IF EXISTS accord_speed_draft")
        fill(space, system, draft := space.new_database("accord_speed_draft"), size)
        with psycopg.connect(draft, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
        space.sql(f"ALTER DATABASE accord_speed_draft RENAME TO {name}")
        space.sql("CHECKPOINT")
    return space.url(name)


def stand_ins(space: Workspace) -> StandIns:
    return StandIns(space.cache / "vectors.pickle")


def _recipe(system: str) -> str:
    """Changes with the notes, and with Accord's tables."""
    formats = [
        *sorted((ROOT / "memory/db/migrations/versions").glob("*.py")),
        ROOT / "projections/views/vectors.py",
    ]
    made_from = [*notes.texts(100), *(file.read_text() for file in formats if system == "Accord")]
    return hashlib.sha256("".join(made_from).encode()).hexdigest()[:8]


def _pages(space: Workspace, system: str, size: int) -> Iterator[tuple[list[Note], Floats]]:
    print(f"Loading {size:,} notes into {system}, once", flush=True)
    vectors, unread = stand_ins(space), islice(notes.stream(), size)
    while page := list(islice(unread, _PAGE)):
        yield page, vectors.of(page)


def _fill_accord(space: Workspace, system: str, location: str, size: int) -> None:
    log = Log(Database(location), "default")
    vectors, positions = VectorStore(log, MODEL), []
    with accord.Store(log) as store:
        for page, matrix in _pages(space, system, size):
            seen = store.observe_many(
                notes.row(at, note.text) for at, note in enumerate(page, len(positions))
            )
            positions += [one.position for one in seen]
            decisions = [_decision(one, note, positions) for one, note in zip(seen, page, strict=True)]
            with log.database.write() as connection:
                head = log.append(connection, [one.by("consolidator") for one in decisions])[-1].position
                vectors.store(connection, dict(zip(positions[-len(page) :], matrix[:, None], strict=True)))
                vectors.put_to_use(connection, head)
        with log.database.write() as connection:
            log.append(connection, [Rated(fitted_at=head, learned={}, pinned={}).by("consolidator")])
        store.rebuild()


def _decision(seen: Observation, note: Note, positions: list[int]) -> Consolidated:
    """What a judge that is always right would have decided."""
    earlier, comparisons = positions[note.earlier], ()
    if note.relation in ("same", "conflict", "detail"):
        verdict = Verdict(note.relation, 0.95, "nli", fuller="first" if note.relation == "detail" else None)
        comparisons = (Comparison(first=earlier, second=seen.position, verdict=verdict),)
    return Consolidated(
        observation=seen.position,
        statement=earlier if note.relation == "same" else seen.position,
        comparisons=comparisons,
        judge="benchmark",
        memory=memory_id(seen.id),
        status="current",
        confidence=0.8,
    )


def _fill_peer(space: Workspace, system: str, location: str, size: int) -> None:
    """The peer makes its tables and indexes. Rows are copied in, and its HNSW index is then built again."""
    space.job(system, "write", location, texts=notes.texts(30, seed=1))
    with psycopg.connect(location) as connection:
        indexes = "SELECT indexname, indexdef FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'"
        [(index, definition)] = connection.execute(indexes).fetchall()
        connection.execute(f"DROP INDEX {index}")
        connection.execute("TRUNCATE mem0" if system == "mem0" else "TRUNCATE store CASCADE")
        for page, matrix in _pages(space, system, size):
            packed = [
                struct.pack(">hh", len(vector), 0) + vector.astype(">f4").tobytes() for vector in matrix
            ]
            rows = [(uuid.uuid4(), note.text, vector) for note, vector in zip(page, packed, strict=True)]
            for target, cells in (_mem0_rows if system == "mem0" else _langgraph_rows)(rows).items():
                with connection.cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
                    for line in cells:
                        copy.write_row(line)
        connection.execute(definition)


def _langgraph_rows(rows: list[tuple[uuid.UUID, str, bytes]]) -> dict[str, list[tuple]]:
    return {
        "store (prefix, key, value)": [(OWNER, str(key), _jsonb(text=text)) for key, text, _ in rows],
        "store_vectors (prefix, key, field_name, embedding)": [
            (OWNER, str(key), "text", vector) for key, _, vector in rows
        ],
    }


def _mem0_rows(rows: list[tuple[uuid.UUID, str, bytes]]) -> dict[str, list[tuple]]:
    return {
        "mem0 (id, vector, payload)": [
            (key, vector, _jsonb(data=text, text_lemmatized=text, user_id=OWNER))
            for key, text, vector in rows
        ]
    }


def _jsonb(**fields: str) -> bytes:
    return b"\1" + json.dumps(fields).encode()
