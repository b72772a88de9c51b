"""The log and leases."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

revision = "0001"
down_revision = None

_REFUSAL = "'Accord''s log is append-only'"
_APPEND = """
CREATE FUNCTION accord_append(space text, moment bigint, entries jsonb, patience text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    added int := jsonb_array_length(entries);
    head bigint;
    at bigint;
BEGIN
    patience := set_config('lock_timeout', patience, true);
    -- The row's lock would do, but waiters queue for this one at less cost.
    PERFORM pg_advisory_xact_lock('accord_heads'::regclass::oid::int, hashtext(space));
    INSERT INTO accord_heads AS counter VALUES (space, added, moment) ON CONFLICT (namespace) DO UPDATE
    SET position = counter.position + added, recorded_at = greatest(counter.recorded_at, moment)
    RETURNING position, recorded_at INTO head, at;
    INSERT INTO accord_events
    SELECT space, head - added + place, entry ->> 0, (entry ->> 1)::int, entry ->> 2,
        coalesce((entry ->> 3)::bigint, at), coalesce((entry ->> 4)::bigint, at), entry ->> 5
    FROM jsonb_array_elements(entries) WITH ORDINALITY AS given (entry, place);
    INSERT INTO accord_payloads
    SELECT space, head - added + place, entry ->> 6
    FROM jsonb_array_elements(entries) WITH ORDINALITY AS given (entry, place);
    RETURN head || ' ' || at;
END $$
"""


def upgrade() -> None:
    op.create_table(
        "accord_heads",
        Column("namespace", Text, primary_key=True),
        Column("position", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "accord_events",
        Column("namespace", Text, primary_key=True),
        Column("position", BigInteger, primary_key=True),
        Column("type", Text, nullable=False),
        Column("schema_version", Integer, nullable=False),
        Column("agent", Text, nullable=False),
        Column("observed_at", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("key", Text),
        sqlite_with_rowid=False,
    )
    for index in (
        "INDEX accord_events_not_observed ON accord_events (namespace, position, type) "
        "WHERE type != 'observed'",
        "UNIQUE INDEX accord_events_key ON accord_events (namespace, key) WHERE key IS NOT NULL",
    ):
        op.execute(f"CREATE {index}")
    op.create_table(
        "accord_payloads",
        Column("namespace", Text, primary_key=True),
        Column("position", BigInteger, primary_key=True),
        Column("body", Text, nullable=False),
    )
    op.create_table(
        "accord_leases",
        Column("namespace", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("holder", Text, nullable=False),
        Column("token", BigInteger, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
    )
    _forbid_changes()
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_APPEND)


def _forbid_changes() -> None:
    """Nothing is ever deleted. An envelope never changes, and a payload only to blanks."""
    forbidden = {
        "events_no_update": "UPDATE ON accord_events",
        "events_no_delete": "DELETE ON accord_events",
        "payloads_no_edit": "UPDATE ON accord_payloads FOR EACH ROW WHEN (trim(NEW.body) != '')",
        "payloads_no_delete": "DELETE ON accord_payloads",
    }
    action = f"BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
    if op.get_bind().dialect.name == "postgresql":
        body = f"$$ BEGIN RAISE EXCEPTION {_REFUSAL}; END $$"
        op.execute(f"CREATE FUNCTION accord_refuse() RETURNS trigger LANGUAGE plpgsql AS {body}")
        forbidden |= {
            f"{table}_no_truncate": f"TRUNCATE ON accord_{table}" for table in ("events", "payloads")
        }
        action = "EXECUTE FUNCTION accord_refuse()"
    for name, change in forbidden.items():
        op.execute(f"CREATE TRIGGER accord_{name} BEFORE {change} {action}")
