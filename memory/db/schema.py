"""The tables of the write side. The migrations build them, and a test keeps the two equal."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Float,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    literal_column,
)

from accord.memory.times import from_micros, to_micros

metadata = MetaData()


class Micros(TypeDecorator[datetime]):
    """An instant as microseconds since 1970, because SQLite has no time type that keeps an offset."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else to_micros(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_micros(value)


def namespaced(name: str, *columns: Column[Any]) -> Table:
    """A table whose key leads with the namespace. The prefix lets it share a database with others."""
    namespace = Column("namespace", Text, primary_key=True)
    return Table(f"accord_{name}", metadata, namespace, *columns)


def partial_index(name: str, *columns: Column[Any], where: Any, unique: bool = False) -> Index:
    """The migrations give PostgreSQL the same condition. Naming it here would import its dialect."""
    return Index(f"accord_{name}", *columns, unique=unique, sqlite_where=where)


heads = namespaced(
    "heads", Column("position", BigInteger, nullable=False), Column("recorded_at", Micros, nullable=False)
)

events = namespaced(
    "events",
    Column("position", BigInteger, primary_key=True),
    Column("type", Text, nullable=False),
    Column("schema_version", Integer, nullable=False),
    Column("agent", Text, nullable=False),
    Column("observed_at", Micros, nullable=False),
    Column("recorded_at", Micros, nullable=False),
    Column("key", Text),
)

# A literal, because a planner cannot match a partial index against a parameter.
not_observed = events.c.type != literal_column("'observed'")
# Without `type` among its columns, SQLite prefers to scan the table.
partial_index("events_not_observed", events.c.namespace, events.c.position, events.c.type, where=not_observed)
partial_index("events_key", events.c.namespace, events.c.key, where=events.c.key.is_not(None), unique=True)

payloads = namespaced(
    "payloads", Column("position", BigInteger, primary_key=True), Column("body", Text, nullable=False)
)

# How far each view has read the log.
checkpoints = namespaced(
    "checkpoints",
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    # The last event that changed the view. What was read from it holds for as long as this stays.
    Column("revision", BigInteger, nullable=False),
)

leases = namespaced(
    "leases",
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("token", BigInteger, nullable=False),
    Column("expires_at", Micros, nullable=False),
)

# The health of consolidation. Not in the log, so that an idle store does not grow.
passes = namespaced(
    "passes",
    Column("requested", BigInteger, nullable=False, server_default="0"),
    Column("served", BigInteger, nullable=False, server_default="0"),
    Column("finished_at", Micros),
    Column("seconds", Float),
    Column("error", Text),
    Column("aborted", Boolean),
    Column("rejudge", BigInteger, nullable=False, server_default="0"),
)

# Not in the log either: an export must not carry them.
tokens = namespaced(
    "tokens",
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Micros, nullable=False),
    Column("expires_at", Micros),
    Column("revoked_at", Micros),
)
Index("accord_tokens_digest", tokens.c.digest, unique=True)
