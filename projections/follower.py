"""Keeps a process's search index level with the log and the stored vectors."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection

from accord.memory.errors import ModelError
from accord.memory.log import PAGE, Log
from accord.memory.observing import OBSERVED, observations_in
from accord.memory.progress import announce
from accord.memory.schema import events
from accord.projections import residents
from accord.projections.models.encoder import Encoder, configured_model
from accord.projections.search.index import Index
from accord.projections.vectors import Vectors, model_in_use

_LOADING = "Loading the search index"
_LONG_LOAD = 50_000


@dataclass
class _Loaded:
    index: Index = field(default_factory=Index)
    head: int = 0
    embedded: int = 0
    failed: set[int] = field(default_factory=set)


class Follower:
    """Hold `lock` while using `index`, and while relying on `encoder` to match its vectors."""

    def __init__(self, log: Log, load_encoder: Callable[[str | None], Encoder]) -> None:
        self.log = log
        self.lock = threading.RLock()
        self.encoder = load_encoder(None)
        self.on_unload: list[Callable[[], None]] = []
        self.nbytes = self.last_used = 0
        self._load_encoder = load_encoder
        self._configured = configured_model()
        self._loaded: _Loaded | None = None

    @property
    def index(self) -> Index:
        """Loaded again if it was evicted."""
        with self.lock:
            return (self._loaded or self._catch_up()).index

    def catch_up(self) -> None:
        with self.lock:
            self._catch_up()

    def unload(self) -> None:
        """Free the index and what was derived from it. The next use loads it again."""
        with self.lock:
            self._loaded, self.nbytes = None, 0
            for release in self.on_unload:
                release()

    def follow_model(self, connection: Connection) -> int:
        """Take up the model that the namespace is embedded with. Returns how far its vectors go.

        Take `lock` before the connection's snapshot begins.
        """
        name, through = model_in_use(self.log, connection)
        if name is None:
            return 0
        if name != self.encoder.name:
            self._require_consent(connection, name)
            self.encoder = self._load_encoder(name)
            if loaded := self._loaded:
                loaded.index.drop_vectors()
                loaded.embedded, loaded.failed = 0, set()
        self._configured = None  # From now on, a change is someone's deliberate re-embedding.
        return through

    def _require_consent(self, connection: Connection, name: str) -> None:
        if self._configured and not Vectors(self.log, self._configured).drafted(connection):
            raise ModelError(
                f"this namespace is embedded with {name}, but ACCORD_EMBEDDING_MODEL is {self._configured}; "
                "run `accord reembed` to change over, or unset the variable"
            )

    def _catch_up(self) -> _Loaded:
        loaded = self._loaded = self._loaded or _Loaded()
        start, more = loaded.head, True
        while more:
            with self.log.database.read() as connection:
                head, embedded = self.log.head(connection), self.follow_model(connection)
                self._read_observations(connection, loaded, head)
                more = self._read_vectors(connection, loaded, embedded) or loaded.head < head
            if head - start > _LONG_LOAD:
                announce(_LOADING, loaded.head - start, head - start)
        residents.use(self, loaded.index.nbytes)
        return loaded

    def _read_observations(self, connection: Connection, loaded: _Loaded, head: int) -> None:
        if loaded.head < head:
            page = self.log.page(connection, loaded.head, events.c.type == OBSERVED)
            loaded.index.add(observations_in(page))
            loaded.head = page[-1].position if len(page) == PAGE else head

    def _read_vectors(self, connection: Connection, loaded: _Loaded, through: int) -> bool:
        vectors, through = Vectors(self.log, self.encoder.name), min(through, loaded.head)
        page = vectors.page(connection, loaded.embedded, through) if loaded.embedded < through else {}
        embeddings = vectors.at(connection, loaded.failed) | page
        made = {position: matrix for position, matrix in embeddings.items() if matrix is not None}
        loaded.index.set_vectors(made)
        loaded.failed = embeddings.keys() - made.keys()
        loaded.embedded = max(page) if len(page) == PAGE else max(through, loaded.embedded)
        return loaded.embedded < through
