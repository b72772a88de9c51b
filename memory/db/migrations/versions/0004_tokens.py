"""Bearer tokens."""

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "accord_tokens",
        Column("namespace", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("digest", Text, nullable=False),
        Column("agent", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger),
        Column("revoked_at", BigInteger),
    )
    op.create_index("accord_tokens_digest", "accord_tokens", ["digest"], unique=True)
