"""The database: transactions, the schema, migrations, and what differs between SQLite and PostgreSQL."""
