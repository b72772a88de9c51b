"""Keeps a process's search index level with the log and the stored vectors."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection, Text, bindparam, literal_column, select

from accord.memory.errors import ModelError
from accord.memory.forgetting import Forgotten
from accord.memory.log import PAGE, Log
from accord.memory.observing import OBSERVED
from accord.memory.progress import announce
from accord.memory.records.events import Written
from accord.memory.schema import events, heads
from accord.projections import residents
from accord.projections.belief.replica import Replica
from accord.projections.models.encoder import Encoder, configured_model
from accord.projections.models.network import Floats
from accord.projections.record_notes import notes_in
from accord.projections.search.index import Index
from accord.projections.tables import checkpoints
from accord.projections.vectors import Vectors, model_in_use

_FOLLOWED = events.c.type.in_([OBSERVED, Written.type, Forgotten.type])
_MARKS = (
    select(literal_column("''", Text), heads.c.position)
    .where(heads.c.namespace == bindparam("namespace"))
    .union_all(
        select(checkpoints.c.name, checkpoints.c.position).where(
            checkpoints.c.namespace == bindparam("namespace")
        )
    )
)
"""While these stay as they are, there is nothing new to read."""
_SPARE_ROWS = 20_000
_FAR_BEHIND, _PASS_SECONDS = 128, 5
_LOADING = "Loading the search index"
_LONG_LOAD = 50_000


@dataclass
class _Loaded:
    index: Index = field(default_factory=Index)
    replica: Replica = field(default_factory=Replica)
    marks: object = None
    head: int = 0
    embedded: int = 0
    failed: set[int] = field(default_factory=set)
    first_rows: int | None = None
    """How many rows the first load made."""

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + self.replica.nbytes

    @property
    def worn(self) -> bool:
        """Whether most rows are the remains of records that have changed since. A new load frees them."""
        spent = len(self.index.table.alive) - len(self.index) - (self.first_rows or 0)
        return self.first_rows is not None and spent > max(len(self.index), _SPARE_ROWS)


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
        self._pass_seen_at = -math.inf

    @property
    def index(self) -> Index:
        """Loaded again if it was evicted."""
        return self._resident().index

    @property
    def replica(self) -> Replica:
        """It is evicted with the index. The reader fills it."""
        return self._resident().replica

    @property
    def head(self) -> int:
        """The position that the index has read to."""
        return self._loaded.head if self._loaded else 0

    @property
    def backlog_is_clearing(self) -> bool:
        """Whether a pass was just seen part of the way through embedding a large backlog."""
        return time.monotonic() - self._pass_seen_at < _PASS_SECONDS

    def catch_up(self) -> None:
        with self.lock:
            self._catch_up()

    def lend_vectors(self, made: Mapping[int, Floats]) -> None:
        """Vectors by `encoder` that this process has made ahead of a pass. Hold `lock`."""
        if made:
            self.index.set_vectors(made)
            residents.use(self, self._resident().nbytes)

    def unload(self) -> None:
        """Free the index and what was derived from it. The next use loads it again."""
        with self.lock:
            self._loaded, self.nbytes = None, 0
            self._release()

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
                loaded.embedded, loaded.failed, loaded.marks = 0, set(), None
        self._configured = None  # From now on, a change is someone's deliberate re-embedding.
        return through

    def _resident(self) -> _Loaded:
        with self.lock:
            return self._loaded or self._catch_up()

    def _release(self) -> None:
        for release in self.on_unload:
            release()

    def _require_consent(self, connection: Connection, name: str) -> None:
        if self._configured and not Vectors(self.log, self._configured).drafted(connection):
            raise ModelError(
                f"this namespace is embedded with {name}, but ACCORD_EMBEDDING_MODEL is {self._configured}; "
                "run `accord reembed` to change over, or unset the variable"
            )

    def _catch_up(self) -> _Loaded:
        loaded = self._loaded = self._loaded if self._loaded and not self._loaded.worn else _Loaded()
        with self.log.database.glance() as connection:
            marks = connection.execute(_MARKS, {"namespace": self.log.namespace}).all()
        start, more = loaded.head, marks != loaded.marks or bool(loaded.failed)
        while more:
            with self.log.database.read() as connection:
                head, embedded = self.log.head(connection), self.follow_model(connection)
                self._read_observations(connection, loaded, head)
                more = self._read_vectors(connection, loaded, embedded) or loaded.head < head
            if head - start > _LONG_LOAD:
                announce(_LOADING, loaded.head - start, head - start)
        loaded.first_rows = loaded.first_rows or len(loaded.index.table.alive)
        loaded.marks = marks
        residents.use(self, loaded.nbytes)
        return loaded

    def _read_observations(self, connection: Connection, loaded: _Loaded, head: int) -> None:
        if loaded.head < head:
            page = self.log.page(connection, loaded.head, _FOLLOWED)
            notes, places = notes_in(page)
            loaded.index.add(notes)
            loaded.index.move_records(places)
            for event in page:
                if event.type == Forgotten.type:
                    loaded.index.remove(Forgotten.of(event).positions)
                    self._release()
            loaded.head = page[-1].position if len(page) == PAGE else head

    def _read_vectors(self, connection: Connection, loaded: _Loaded, through: int) -> bool:
        through = min(through, loaded.head)
        if loaded.embedded >= through and not loaded.failed:
            return False
        vectors = Vectors(self.log, self.encoder.name)
        page = vectors.page(connection, loaded.embedded, through) if loaded.embedded < through else {}
        embeddings = vectors.at(connection, loaded.failed) | page
        made = {position: matrix for position, matrix in embeddings.items() if matrix is not None}
        loaded.index.set_vectors(made)
        if page and loaded.first_rows and loaded.head - through > _FAR_BEHIND:
            self._pass_seen_at = time.monotonic()
        loaded.failed = embeddings.keys() - made.keys()
        loaded.embedded = max(page) if len(page) == PAGE else max(through, loaded.embedded)
        return loaded.embedded < through
