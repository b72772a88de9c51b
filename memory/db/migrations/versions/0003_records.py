"""The records' view."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Float, Text

revision = "0003"
down_revision = "0002"

_NAME = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.execute(
        "CREATE INDEX accord_events_records ON accord_events (namespace, position, type) "
        "WHERE substr(type, 1, 7) = 'record_' OR type = 'forgotten'"
    )
    _table("records", {"name": _NAME}, {"position": BigInteger, "deleted": Boolean})
    _table(
        "record_fields",
        {"name": _NAME, "digest": Text},
        {"field": Text, "version": BigInteger, "agent": Text, "observed_at": BigInteger, "dated": Boolean},
    )
    _table(
        "record_events",
        {"position": BigInteger},
        {"name": _NAME, "outcome": Text, "agent": Text},
        version=BigInteger,
        interface=Text,
        remedy=Text,
        seconds=Float,
    )
    _table("record_rules", {"digest": Text}, {"position": BigInteger, "rule": Text})
    _table("record_floors", {}, {"version": BigInteger})
    _table("escalations", {"position": BigInteger}, {})
    op.create_index("accord_records_position", "accord_records", ["namespace", "position", "deleted"])
    for table in ("accord_record_fields", "accord_record_events"):
        op.create_index(f"{table}_version", table, ["namespace", "name", "version"])


def _table(name: str, key: dict[str, Any], required: dict[str, Any], **optional: Any) -> None:
    op.create_table(
        f"accord_{name}",
        *(Column(column, type, primary_key=True) for column, type in {"namespace": Text, **key}.items()),
        *(Column(column, type, nullable=False) for column, type in required.items()),
        *(Column(column, type) for column, type in optional.items()),
        sqlite_with_rowid=False,
    )
