import io
import json
import re
import shlex
from pathlib import Path

import pytest

import accord
from accord.cli import run
from tests.records.helpers import edit, refused


@pytest.fixture
def shell(db, capsys, monkeypatch):
    monkeypatch.setenv("ACCORD_DB", db)
    monkeypatch.setenv("ACCORD_AGENT", "person")

    def shell(command, status=0):
        assert run(shlex.split(command)) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in command else out + err

    return shell


def test_a_record_is_made_edited_read_and_deleted(shell, monkeypatch):
    assert "there is no store" in shell("record get t/1", 1)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO('{"a": 1, "b": 2}'.encode("utf-8-sig"))))
    assert "version 1" in shell("record create t/1 -")
    assert shell("record patch t/1 --remove b --version 1 --json")["fields"] == {"a": 1}
    assert "\x1b" not in shell("""record replace t/1 '{"\\u001b[2J": "[red]x"}' --version 2""")
    assert shell("record get t/1 --version 1 --json")["fields"] == {"a": 1, "b": 2}
    assert "t/1" in shell("record list t/")
    assert "--version" in shell("record delete t/1", 2)
    assert "deleted" in shell("record delete t/1 --version 3")
    assert "b removed" in shell("record history t/1")
    assert "not JSON" in shell("record create t/2 {a}", 1)


def test_a_conflict_is_printed_as_data_and_counted_in_status(shell, ticket):
    shell("record couple 'ticket/*' status priority")
    shell("record merge-rule 'ticket/*' notes append")
    assert [rule["kind"] for rule in shell("record rules --json")] == ["couple", "append"]
    read = shell("record get ticket/42 --json")
    shell("""record patch ticket/42 '{"priority": "P1"}' --version 7""")
    late = f"""record patch ticket/42 '{{"status": "done"}}' --version 7 --read-at {read["read_at"]} --json"""
    assert shell(late, 1)["conflict"]["changed"] == {"priority": "P1"}
    assert shell("status --json")["conflict_rates"]["by_interface"]["cli"]["intervals"]["count"] == 1
    assert "divide the work" in shell("status")


def test_a_lease_is_held_by_its_token(shell, ticket):
    token = shell("record lease ticket/42 --ttl 10m").strip()
    assert "'person' holds the lease" in shell("record delete ticket/42 --version 7 --agent bot", 1)
    shell(f"record patch ticket/42 --remove status --version 7 --lease {token}")
    assert "Held until" in shell(f"record renew ticket/42 {token}")
    assert "Released" in shell(f"record release ticket/42 {token}")
    assert "has ended" in shell(f"record renew ticket/42 {token}", 1)


def test_an_escalation_is_listed_and_closed(shell, records, ticket):
    def plan(record):
        edit(records, record.name, {"status": "reopened"})
        return {"status": "resolved", "priority": accord.REMOVE}

    id = refused(records.update, ticket.name, plan, agent="bot", replans=0).escalation
    listed = shell("conflicts")
    assert all(part in listed for part in (id, '"resolved"', '"reopened"', "(removed)"))
    assert f"Closed {id}" in shell(f"resolve {id}")
    assert shell("conflicts --json") == []


def test_the_manuals_examples_run(shell):
    manual = (Path(__file__).parents[2] / "docs/records.md").read_text()
    exec(re.search("```python\n(.*?)```", manual, re.DOTALL)[1])
    assert shell("record get ticket/42 --json")["fields"] == {"status": "fixed", "priority": "P1"}
    for line in re.findall("^accord (.*)", manual, re.MULTILINE):
        printed = shell(f"{line} --namespace manual")
    assert 'priority = "P1"' in printed
