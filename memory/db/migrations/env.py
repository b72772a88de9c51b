"""Alembic's entry point. It runs in the transaction that the caller hands over."""

from alembic import context

from accord.memory.db.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
