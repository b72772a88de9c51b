"""Accord and its peers behind the same few calls. Each imports its library when it is opened."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

MODEL, WIDTH, K = "sentence-transformers/all-MiniLM-L6-v2", 384, 10
OWNER = "team"


class _Embedded(Exception):
    """Ends a pass between its two stages."""


class Accord:
    def __init__(self, location: str) -> None:
        import accord

        self.store = accord.connect(location)

    def write(self, text: str) -> None:
        self.store.observe(text, agent=OWNER)

    def write_many(self, texts: list[str]) -> None:
        self.store.observe_many({"text": text, "agent": OWNER} for text in texts)

    def load(self, texts: list[str]) -> None:
        """Until every vector is stored, which is when a pass turns to judging. The peers judge nothing."""
        from accord.memory.progress import listening

        def stop_at_judging(task: str, *_: object) -> None:
            if task == "Judging":
                raise _Embedded

        self.write_many(texts)
        with listening(stop_at_judging), suppress(_Embedded):
            self.store.consolidate()

    def search(self, query: str) -> list[str]:
        hits = self.store.recall(query, k=K)
        return [told.text for hit in hits for told in (hit, *hit.rivals, *hit.includes)]


class Embedder:
    """Plain sentence-transformers, as the peers use it."""

    def __init__(self, _: str = "") -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(MODEL, device="cpu")

    def load(self, texts: list[str]) -> list[list[float]]:
        return self._model.encode(texts).tolist()

    def search(self, query: str) -> list[str]:
        self.load([query])
        return []


class LangGraph:
    def __init__(self, location: str) -> None:
        import psycopg
        from langgraph.store.postgres import PostgresStore

        index = {
            "dims": WIDTH,
            "embed": Embedder().load,
            "fields": ["text"],
            "distance_type": "cosine",
            "ann_index_config": {"kind": "hnsw"},
        }
        connection = psycopg.connect(
            location, autocommit=True, prepare_threshold=0, row_factory=psycopg.rows.dict_row
        )
        self._store = PostgresStore(connection, index=index)
        self._store.setup()

    def write(self, text: str) -> None:
        self._store.put((OWNER,), str(uuid.uuid4()), {"text": text})

    def load(self, texts: list[str]) -> None:
        from langgraph.store.base import PutOp

        for start in range(0, len(texts), 1000):
            batch = texts[start : start + 1000]
            self._store.batch([PutOp((OWNER,), str(uuid.uuid4()), {"text": text}) for text in batch])

    def search(self, query: str) -> list[str]:
        return [hit.value["text"] for hit in self._store.search((OWNER,), query=query, limit=K)]


class Mem0:
    def __init__(self, location: str) -> None:
        from mem0 import Memory

        table = {"connection_string": location, "embedding_model_dims": WIDTH, "hnsw": True, "diskann": False}
        self._memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": MODEL, "embedding_dims": WIDTH}},
                "vector_store": {"provider": "pgvector", "config": table},
                # It insists on a client, which infer=False never calls.
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": ":memory:",
            }
        )

    def write(self, text: str) -> None:
        self.load([text])

    def load(self, texts: list[str]) -> None:
        self._memory.add([{"role": "user", "content": text} for text in texts], user_id=OWNER, infer=False)

    def search(self, query: str) -> list[str]:
        found = self._memory.search(query, top_k=K, filters={"user_id": OWNER})
        return [hit["memory"] for hit in found["results"]]


class EventSourcing:
    """Saves bare events, which is quicker than going through aggregates."""

    def __init__(self, location: str) -> None:
        from eventsourcing.application import Application
        from eventsourcing.domain import DomainEvent

        @dataclass(frozen=True)
        class Observed(DomainEvent):
            text: str
            agent: str

        self._event, self._stream, self._version = Observed, uuid.uuid4(), 0
        self._application = Application(self._settings(location))
        if "://" not in location:
            with self._application.recorder.datastore.transaction(commit=False) as cursor:
                cursor.execute("PRAGMA synchronous")
                assert cursor.fetchone()[0] == 2, "this SQLite build does not default to synchronous=FULL"

    def write(self, text: str) -> None:
        self.write_many([text])

    def write_many(self, texts: list[str]) -> None:
        event, first = self._event, self._version
        self._version += len(texts)
        self._application.save(
            *(
                event(self._stream, version, event.create_timestamp(), text, OWNER)
                for version, text in enumerate(texts, first)
            )
        )

    @staticmethod
    def _settings(location: str) -> dict[str, str]:
        if "://" not in location:
            module = "eventsourcing.sqlite"
            return {"PERSISTENCE_MODULE": module, "SQLITE_DBNAME": location, "SQLITE_LOCK_TIMEOUT": "60"}
        url = urlsplit(location)
        return {
            "PERSISTENCE_MODULE": "eventsourcing.postgres",
            "POSTGRES_DBNAME": url.path[1:],
            "POSTGRES_HOST": url.hostname,
            "POSTGRES_PORT": str(url.port or 5432),
            "POSTGRES_USER": url.username,
            "POSTGRES_PASSWORD": url.password or "none",
            "POSTGRES_POOL_SIZE": "1",
            "POSTGRES_ENABLE_DB_FUNCTIONS": "y",
        }


SYSTEMS = {
    "Accord": Accord,
    "LangGraph": LangGraph,
    "mem0": Mem0,
    "eventsourcing": EventSourcing,
    "sentence-transformers": Embedder,
}
