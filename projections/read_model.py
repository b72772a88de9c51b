"""A process's copy of one namespace: the search index and what is believed, kept level with the log."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from weakref import WeakValueDictionary

from sqlalchemy import Connection, Text, bindparam, literal_column, select

from accord.memory.db.schema import checkpoints, events, heads
from accord.memory.errors import ModelError
from accord.memory.events import OBSERVED, Forgotten
from accord.memory.log import PAGE, Log
from accord.memory.observations import Observation
from accord.memory.progress import announce
from accord.memory.records.events import Written
from accord.projections.loader import EvidenceLoader, RowCache
from accord.projections.models.encoder import Encoder, Encoders
from accord.projections.projector import Projector
from accord.projections.record_notes import notes_in
from accord.projections.search.index import Index
from accord.projections.views.beliefs import BELIEFS
from accord.projections.views.vectors import VectorStore, embed, model_in_use

_INDEXED = events.c.type.in_([OBSERVED, Written.type, Forgotten.type])
# The head and every checkpoint. While these stay as they are, there is nothing new to read.
_MARKS = (
    select(literal_column("''", Text), heads.c.position)
    .where(heads.c.namespace == bindparam("namespace"))
    .union_all(
        select(checkpoints.c.name, checkpoints.c.position).where(
            checkpoints.c.namespace == bindparam("namespace")
        )
    )
)
_SPARE_ROWS = 20_000
_LONG_LOAD = 50_000
_FAR_BEHIND, _PASS_SECONDS = 128, 5
# A reader embeds this much of the newest text itself. The rest is found by keyword until a pass.
_OWN_SHARE_TEXTS, _OWN_SHARE_CHARACTERS = 128, 32_000

# These have no lock, which a fork could copy while held. Each step on them is atomic.
_resident: WeakValueDictionary[int, "ReadModel"] = WeakValueDictionary()
_uses = count()


@dataclass(frozen=True)
class Snapshot:
    """The index and the evidence at one position of the log, and the model that made the index's vectors."""

    index: Index
    loader: EvidenceLoader
    encoder: Encoder


class _Contents:
    """All that eviction frees."""

    def __init__(self, projector: Projector) -> None:
        self.index, self.rows = Index(), RowCache()
        self.loader = EvidenceLoader(projector, 0, self.rows, self.index.held)
        self.marks: object = None
        """None until a catch-up is complete, and during one."""
        self.head = self.embedded = self.first_rows = 0
        self.failed: set[int] = set()
        """The observations that the model failed on, which a later pass may embed."""

    @property
    def worn(self) -> bool:
        """Whether most rows are the remains of records that have changed since. A new load frees them."""
        spent = len(self.index.table.alive) - len(self.index) - self.first_rows
        return self.first_rows > 0 and spent > max(len(self.index), _SPARE_ROWS)


class ReadModel:
    """Threads may share it. All of a process's read models keep within one memory budget."""

    def __init__(self, log: Log, encoders: Encoders, budget_bytes: float) -> None:
        self.log = log
        self._encoders = encoders
        self._budget_bytes = budget_bytes
        self._projector = Projector(log, BELIEFS)
        self._lock, self._embedding = threading.RLock(), threading.Lock()
        self._encoder = encoders.load()
        self._insists = encoders.chosen is not None
        self._contents: _Contents | None = None
        self._nbytes = self._last_used = 0
        self._pass_seen_at = -math.inf

    @property
    def is_loaded(self) -> bool:
        return self._contents is not None

    def catch_up(self) -> None:
        """Read what is new in the log. If nothing is, this sends the database one statement."""
        with self._lock:
            self._catch_up()

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """The contents as of the last catch-up. Other threads wait meanwhile, so run no model in here."""
        with self._lock:
            contents = self._contents
            if contents is None or contents.marks is None:
                contents = self._catch_up()
            yield Snapshot(contents.index, contents.loader, self._encoder)

    def unload(self) -> None:
        """Free the contents. The next use loads them again."""
        with self._lock:
            self._contents, self._nbytes = None, 0

    def model_in_use(self) -> tuple[Encoder, int]:
        """The namespace's embedding model, and the position that its stored vectors reach."""
        with self._lock, self.log.database.read() as connection:
            through = self._follow_model(connection)
            return self._encoder, through

    def embed_newest(self) -> None:
        """Embed the latest observations that no pass has reached, for this process alone."""
        if not self._share_to_embed()[1]:
            return
        # Readers take turns, or those that come together would each embed the same observations.
        with self._embedding:
            encoder, batch = self._share_to_embed()
            # A text that the model fails on is still found by keyword, and the next pass reports it.
            made = embed(encoder, batch, {}) if batch else {}
            with self._lock:
                if self._contents and self._encoder is encoder:
                    self._contents.index.set_vectors(
                        {at: rows for at, rows in made.items() if rows is not None}
                    )
                    self._account_for(self._contents)

    def _share_to_embed(self) -> tuple[Encoder, list[Observation]]:
        with self.reading() as snapshot:
            newest = snapshot.index.unembedded(_OWN_SHARE_TEXTS)
        if len(newest) == _OWN_SHARE_TEXTS and time.monotonic() - self._pass_seen_at < _PASS_SECONDS:
            newest = []  # A pass is part of the way through a large backlog. Competing would slow both.
        batch, size = [], 0
        for observation in newest:
            if size + len(observation.text) <= _OWN_SHARE_CHARACTERS:
                batch.append(observation)
                size += len(observation.text)
        return snapshot.encoder, batch

    def _catch_up(self) -> _Contents:
        if self._contents is None or self._contents.worn:
            self._contents = _Contents(self._projector)
        contents = self._contents
        with self.log.database.read_one() as connection:
            marks = connection.execute(_MARKS, {"namespace": self.log.namespace}).all()
        start, more = contents.head, marks != contents.marks or bool(contents.failed)
        while more:
            contents.marks = None
            with self._projector.reading() as (connection, checkpoint):
                head, embedded = self.log.head(connection), self._follow_model(connection)
                self._read_observations(connection, contents, head)
                more = self._read_vectors(connection, contents, embedded) or contents.head < head
                if not more:
                    # In the snapshot of the last page, so that the index and the beliefs agree.
                    contents.rows.advance(self._projector, connection, checkpoint.revision)
            if head - start > _LONG_LOAD:
                announce("Loading the search index", contents.head - start, head - start)
        # An erasure changes the revision, so this also drops any text that was forgotten.
        contents.loader = contents.loader.renewed(contents.rows.revision)
        contents.first_rows = contents.first_rows or len(contents.index.table.alive)
        contents.marks = marks
        self._account_for(contents)
        return contents

    def _follow_model(self, connection: Connection) -> int:
        """Take up the model that the namespace is embedded with. Returns how far its vectors go."""
        name, through = model_in_use(self.log, connection)
        if name is None:
            return 0
        if name != self._encoder.name:
            if self._insists and not VectorStore(self.log, self._encoder.name).drafted(connection):
                raise ModelError(f"this namespace is embedded with {name}, but {self._encoders.chosen}")
            self._encoder = self._encoders.load(name)
            if contents := self._contents:
                contents.index.drop_vectors()
                contents.embedded, contents.failed, contents.marks = 0, set(), None
        self._insists = False  # From now on, a change is someone's deliberate re-embedding.
        return through

    def _read_observations(self, connection: Connection, contents: _Contents, head: int) -> None:
        if contents.head < head:
            page = self.log.page(connection, contents.head, _INDEXED)
            notes, places = notes_in(page)
            contents.index.add(notes)
            contents.index.move_records(places)
            for event in page:
                if event.type == Forgotten.type:
                    contents.index.remove(Forgotten.of(event).positions)
            contents.head = page[-1].position if len(page) == PAGE else head

    def _read_vectors(self, connection: Connection, contents: _Contents, through: int) -> bool:
        """Read a page of vectors, and say whether there are more."""
        through = min(through, contents.head)
        if contents.embedded >= through and not contents.failed:
            return False
        vectors = VectorStore(self.log, self._encoder.name)
        page = vectors.page(connection, contents.embedded, through) if contents.embedded < through else {}
        embeddings = vectors.at(connection, contents.failed) | page
        made = {position: matrix for position, matrix in embeddings.items() if matrix is not None}
        contents.index.set_vectors(made)
        if page and contents.first_rows and contents.head - through > _FAR_BEHIND:
            self._pass_seen_at = time.monotonic()
        contents.failed = embeddings.keys() - made.keys()
        contents.embedded = max(page) if len(page) == PAGE else max(through, contents.embedded)
        return contents.embedded < through

    def _account_for(self, contents: _Contents) -> None:
        """Note a use. After growing, evict the least recently used of the others that nobody is reading."""
        nbytes = contents.index.nbytes + contents.rows.nbytes
        grown = nbytes > self._nbytes
        self._last_used, self._nbytes = next(_uses), nbytes
        if not grown:
            return
        _resident[id(self)] = self
        loaded = [other for reference in _resident.valuerefs() if (other := reference()) and other._nbytes]
        excess = sum(other._nbytes for other in loaded) - self._budget_bytes
        for other in sorted(loaded, key=lambda other: other._last_used):
            if excess > 0 and other is not self and other._lock.acquire(blocking=False):
                try:
                    excess -= other._nbytes
                    other.unload()
                finally:
                    other._lock.release()
