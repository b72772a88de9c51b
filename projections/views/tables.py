"""The tables of the read side. All can be dropped and made again.

Belief rows are never removed. Each has the position that it holds `since`, so any past state can be read.
"""

from collections.abc import Iterator

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Index,
    Integer,
    LargeBinary,
    Text,
    func,
    select,
)

from accord.memory.db.schema import namespaced, partial_index
from accord.memory.log import Log

backlog = namespaced("backlog", Column("observation", BigInteger, primary_key=True))

tallies = namespaced(
    "tallies", Column("agent", Text, primary_key=True), Column("observations", BigInteger, nullable=False)
)

placements = namespaced(
    "placements",
    Column("observation", BigInteger, primary_key=True),
    Column("since", BigInteger, primary_key=True),
    # Null from when it is pending again.
    Column("statement", BigInteger),
    # The lowest position that merges and conflicts connect it to. It names a conflict group.
    Column("question", BigInteger, nullable=False),
)
# With every column in it, or SQLite would rather walk the namespace.
Index("accord_placements_question", placements.c.namespace, placements.c.question, placements.c.statement)

# Each verdict is here twice, once as each of its two observations sees it.
links = namespaced(
    "links",
    Column("observation", BigInteger, primary_key=True),
    Column("other", BigInteger, primary_key=True),
    Column("since", BigInteger, primary_key=True),
    Column("relation", Text, nullable=False),
    Column("sure", Boolean, nullable=False),
    Column("span_start", Integer),
    Column("span_end", Integer),
    # The position of the event that withdrew it.
    Column("until", BigInteger),
)

judges = namespaced(
    "judges", Column("judge", Text, primary_key=True), Column("observation", BigInteger, nullable=False)
)

corrections = namespaced(
    "corrections",
    Column("observation", BigInteger, primary_key=True),
    Column("since", BigInteger, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("other", BigInteger),
)

settings = namespaced(
    "settings", Column("type", Text, primary_key=True), Column("since", BigInteger, primary_key=True)
)

vectors = namespaced(
    "vectors",
    Column("model", Text, primary_key=True),
    Column("observation", BigInteger, primary_key=True),
    Column("windows", Integer, nullable=False),
    # Null where the model failed, until a later pass succeeds.
    Column("vector", LargeBinary),
)
partial_index(
    "vectors_failed",
    vectors.c.namespace,
    vectors.c.model,
    vectors.c.observation,
    where=vectors.c.vector.is_(None),
)


def stored_models(log: Log, connection: Connection) -> Iterator[str]:
    """The models that have vectors. It costs one index lookup for each."""
    query, model = select(func.min(vectors.c.model)).where(vectors.c.namespace == log.namespace), ""
    while model := connection.execute(query.where(vectors.c.model > model)).scalar() or "":
        yield model
