"""Saves a small store in the present format, with every type of event, and what must be read from it."""

import gzip
import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic_core import to_jsonable_python

import accord
from accord.consolidator.judge import Judge
from accord.memory.db.migrations import REVISIONS
from tests.helpers import at

FOLDER = Path(__file__).parent


def contents(store):
    """What users stored. Scores are left out, because a later version may work them out better."""
    memories = [
        (m.id, m.text, m.status, m.observation_ids, m.valid_from, m.valid_to) for m in store.memories()
    ]
    records = [(record.version, record.fields, record.agent) for record in store.records.history("ticket")]
    conflicts = [conflict.id for conflict in store.conflicts()]
    return to_jsonable_python({"memories": memories, "records": records, "conflicts": conflicts})


def fill(store):
    def observe(text, agent, days=0, **fields):
        return store.observe(text, agent=agent, observed_at=at(days=days), **fields)

    first = observe("The pool holds 100 connections.", "monitor", tags=["ops"], metadata={"n": [1]}, key="k")
    observe("The pool holds 200 connections.", "deployer", days=1, session="run", confidence=0.9)
    observe("A deploy is in progress.", "deployer", expires_at=at(hours=1), derived_from=[first.id])
    owners = [
        observe(f"Billing is owned by {team}.", team, claim=("billing", "owner", team)) for team in "AB"
    ]
    ports = [observe(f"Cache port is {port}.", f"scan-{port}") for port in (6379, 6380)]
    alike = [observe(text, "monitor") for text in ("Backups run at night.", "There is a nightly snapshot.")]
    secret = observe("A secret.", "monitor")
    store.consolidate()
    store.resolve(owners[0].id, agent="operator")
    store.merge([seen.id for seen in alike], agent="operator")
    store.retract(observe("A mistake.", "monitor").id, agent="monitor")
    store.forget(secret.id, agent="operator")
    store.rate(ports[0].agent, 0.9, agent="operator")
    store.configure(dispute_window="2h", agent="operator")
    observe("Not yet consolidated.", "monitor")

    records = store.records
    records.couple("ticket", ["status", "priority"], agent="operator")
    records.create("ticket", {"status": "open", "priority": 3}, agent="operator")

    def overtaken(record, _conflict=None):
        records.patch("ticket", {"priority": record.version}, version=record.version, agent="operator")
        return {"status": "resolved"}

    for _ in range(2):
        with suppress(accord.Conflict):
            records.update("ticket", overtaken, agent="triage")
    store.resolve(store.conflicts()[0].id, agent="operator")


def rejudge(store):
    store.consolidate(rejudge=True)
    store.observe("Not yet consolidated, either.", agent="monitor", observed_at=at())


if __name__ == "__main__":
    name = FOLDER / REVISIONS[-1]
    with TemporaryDirectory() as folder:
        older = Judge()
        older.version = "0"
        with accord.connect(path := Path(folder, "store.db"), judge=older) as store:
            fill(store)
        with accord.connect(path) as store:
            rejudge(store)
            store.export(name.with_suffix(".jsonl"))
            name.with_suffix(".json").write_text(json.dumps(contents(store), indent=1) + "\n")
        name.with_suffix(".db.gz").write_bytes(gzip.compress(path.read_bytes()))
