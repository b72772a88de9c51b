"""Rejudging: links that end, the view of judges, and requests to the lease's holder."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("accord_links", Column("until", BigInteger))
    op.add_column("accord_passes", Column("rejudge", BigInteger, nullable=False, server_default="0"))
    # It has no checkpoint yet, so its first reader fills it from the log.
    op.create_table(
        "accord_judges",
        Column("namespace", Text, primary_key=True),
        Column("judge", Text, primary_key=True),
        Column("observation", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
