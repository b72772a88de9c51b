"""No everyday query may walk a whole namespace."""

import re

from sqlalchemy import event

from tests.helpers import at, connect

# These hold a few rows for each namespace.
SMALL = re.compile(
    r"accord_(heads|checkpoints|passes|tallies|judges|record_rules|escalations|backlog|record_floors)\b"
)
# The last row is one step, and a process lists the corrected observations only as it loads its index.
EXEMPT = re.compile(r"^SELECT max|DESC\s+LIMIT|^SELECT accord_corrections.observation\s+FROM")


def test_everyday_queries_use_more_of_a_key_than_the_namespace(judge):
    statements = {}
    with connect() as store:
        for day in range(40):
            store.observe(f"slot{day % 9} is {day}", agent="a", observed_at=at(days=day))
        store.consolidate()
        engine = store._log.database.backend.engine

        @event.listens_for(engine, "before_cursor_execute")
        def note(_connection, _cursor, sql, parameters, _context, many):
            if sql.startswith(("SELECT", "UPDATE", "DELETE")):
                statements[sql] = parameters[0] if many else parameters

        seen = store.observe("slot1 is new", agent="b", key="k")
        store.records.create("r", {"n": 1}, agent="a", key="r")
        store.records.patch("r", {"n": 2}, version=1, agent="a")
        store.records.patch("r", {"m": 2}, version=1, agent="a")
        store.records.history("r")
        store.recall("slot1")
        store.consolidate()
        store.explain(store.recall("slot1", known_at=seen.recorded_at)[0].id)
        store.retract(seen.id, agent="b")
        store.forget(seen.id, agent="b")
        with store._log.database.read() as connection:
            plans = {
                sql: [row[3] for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", parameters)]
                for sql, parameters in list(statements.items())
            }
    steps = [(sql, step) for sql, plan in plans.items() for step in plan if not SMALL.search(step)]
    steps = [(sql, step) for sql, step in steps if not EXEMPT.search(sql)]
    assert [(sql, step) for sql, step in steps if re.search(r"SCAN accord|\(namespace=\?\)", step)] == []
    skipping = [plan[0] for sql, plan in plans.items() if "!= 'observed'" in sql and "body" not in sql]
    assert skipping
    assert all("events_not_observed" in step for step in skipping), skipping
