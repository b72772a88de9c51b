"""The views, the vector cache and the health of passes."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Float, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _table("checkpoints", _key("name", Text), _required("position"), _required("revision"))
    _table("backlog", _key("observation"))
    _table("tallies", _key("agent", Text), _required("observations"))
    _table(
        "placements",
        _key("observation"),
        _key("since"),
        Column("statement", BigInteger),
        _required("question"),
    )
    op.create_index("accord_placements_question", "accord_placements", ["namespace", "question", "statement"])
    _table(
        "links",
        _key("observation"),
        _key("other"),
        _key("since"),
        _required("relation", Text),
        _required("sure", Boolean),
        Column("span_start", Integer),
        Column("span_end", Integer),
    )
    _table(
        "corrections",
        _key("observation"),
        _key("since"),
        _required("kind", Text),
        Column("other", BigInteger),
    )
    _table("settings", _key("type", Text), _key("since"))
    _table(
        "vectors",
        _key("model", Text),
        _key("observation"),
        _required("windows", Integer),
        Column("vector", LargeBinary),
        wide=True,
    )
    op.execute(
        "CREATE INDEX accord_vectors_failed ON accord_vectors (namespace, model, observation) "
        "WHERE vector IS NULL"
    )
    _table(
        "passes",
        Column("requested", BigInteger, nullable=False, server_default="0"),
        Column("served", BigInteger, nullable=False, server_default="0"),
        Column("finished_at", BigInteger),
        Column("seconds", Float),
        Column("error", Text),
        Column("aborted", Boolean),
    )


def _table(name: str, *columns: Column[Any], wide: bool = False) -> None:
    op.create_table(f"accord_{name}", _key("namespace", Text), *columns, sqlite_with_rowid=wide)


def _key(name: str, type: Any = BigInteger) -> Column[Any]:
    return Column(name, type, primary_key=True)


def _required(name: str, type: Any = BigInteger) -> Column[Any]:
    return Column(name, type, nullable=False)
