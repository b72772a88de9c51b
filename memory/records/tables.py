"""The records' view. Values stay in the log's payloads; these rows say where."""

from sqlalchemy import BigInteger, Boolean, Column, Float, Index, Text, literal_column

from accord.memory.schema import Micros, events, namespaced, partial_index

# A literal, because a planner cannot match a partial index against a parameter.
about_records = literal_column("substr(type, 1, 7)") == literal_column("'record_'")
concerns_records = about_records | (events.c.type == literal_column("'forgotten'"))
# With the type in it, or SQLite would rather scan the primary key.
partial_index("events_records", events.c.namespace, events.c.position, events.c.type, where=concerns_records)

# Ordered by code point on both databases, so that a prefix is a range.
_NAME = Text().with_variant(Text(collation="C"), "postgresql")

# The current version. A deleted record keeps its row, so that its versions keep rising.
records = namespaced(
    "records",
    Column("name", _NAME, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("deleted", Boolean, nullable=False),
)
Index("accord_records_position", records.c.namespace, records.c.position, records.c.deleted)

# The last change to each field, removals included.
record_fields = namespaced(
    "record_fields",
    Column("name", _NAME, primary_key=True),
    # Of the field's name: three long names would not fit in a PostgreSQL key.
    Column("digest", Text, primary_key=True),
    Column("field", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("agent", Text, nullable=False),
    Column("observed_at", Micros, nullable=False),
    Column("dated", Boolean, nullable=False),
)
Index(
    "accord_record_fields_version", record_fields.c.namespace, record_fields.c.name, record_fields.c.version
)

# Every event about a record: its versions, conflicts and escalations.
record_events = namespaced(
    "record_events",
    Column("position", BigInteger, primary_key=True),
    Column("name", _NAME, nullable=False),
    Column("version", BigInteger),
    Column("outcome", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("interface", Text),
    Column("remedy", Text),
    Column("seconds", Float),
)
Index(
    "accord_record_events_version", record_events.c.namespace, record_events.c.name, record_events.c.version
)

record_rules = namespaced(
    "record_rules",
    Column("digest", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("rule", Text, nullable=False),
)

# How many of the records' events were erased. No forgotten record got further, and their names are gone,
# so every new record starts above it: a write meant for a forgotten record can match no version of another.
record_floors = namespaced("record_floors", Column("version", BigInteger, nullable=False))

# Those that are open.
escalations = namespaced("escalations", Column("position", BigInteger, primary_key=True))
