import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import pytest

import accord
from accord.cli import run
from tests.helpers import eventually

ACCORD = [Path(sys.executable).with_name("accord")]


@pytest.fixture
def cli(capsys):
    """Runs a command, and returns what it printed; parsed, if that is JSON."""

    def call(*arguments, status=0):
        assert run([str(argument) for argument in arguments]) == status
        out, err = capsys.readouterr()
        if status and err:
            assert err.count("\n") == 1
            return err
        return json.loads(out) if "--json" in arguments else out

    return call


def test_status_names_the_remedy_for_an_older_judge(cli, default_models, judge):
    present, judge.version = judge.version, "0"
    cli("observe", "plan is Pro", "--agent", "a")
    cli("consolidate")
    judge.version = present
    assert "accord consolidate --rejudge" in " ".join(cli("status").split())
    assert "leave --every out" in cli("consolidate", "--rejudge", "--every", "1s", status=1)
    assert cli("consolidate", "--rejudge", "--json")["observations"] == 1
    assert "rejudge" not in cli("status")
    assert "to the end" in cli("log")


def test_the_verbs_do_the_main_job(cli, db, default_models):
    at = "--db", db
    cli("observe", "plan is Pro", "--agent", "a", "--tag", "billing", "--metadata", '{"seats": 5}', *at)
    second = cli("observe", "plan is Free", "--agent", "b", "--claim", "plan", "tier", "Free", *at, "--json")
    assert cli("status", *at, "--json")["pending"] == 2
    assert "1 in conflict" in cli("consolidate", *at)

    hits = cli("recall", "plan", *at, "--json")
    assert [hit["text"] for hit in hits] == ["plan is Free", "plan is Pro"]
    assert list(hits[0]) == [field.name for field in fields(accord.Memory)]
    assert "disputed by (0.43): plan is Free" in cli("recall", "plan", "--where", '{"seats": 5}', *at)
    assert "plan is Pro" in cli("conflicts", *at)

    cli("resolve", second["id"], "--agent", "operator", *at)
    story = cli("explain", second["id"], *at)
    for part in ("is current", "b (reliability 0.74) said it", "contradicts", "operator settled a dispute"):
        assert part in story
    assert [memory["text"] for memory in cli("memories", "--status", "superseded", *at, "--json")] == [
        "plan is Pro"
    ]
    cli("rate", "a", 0.5, "--agent", "operator", *at)
    assert "0.50 (set)" in cli("agents", *at)
    assert [event["position"] for event in cli("log", "--after", 1, "--limit", 2, *at, "--json")] == [2, 3]
    assert "conflict: #1" in cli("log", *at)
    assert "Rebuilt" in cli("rebuild", *at)
    assert cli("verify", *at, "--json")["ok"]


def test_corrections_and_erasure_have_verbs(cli, default_models, tmp_path):
    ids = [cli("observe", text, "--agent", "a").strip() for text in ("size is 1", "port is 2")]
    assert len(cli("merge", *ids, "--agent", "a", "--json")["observation_ids"]) == 2
    assert len(cli("split", ids[1], "--agent", "a", "--json")) == 2
    assert "retracted" in cli("retract", ids[0], "--agent", "a")
    assert cli("forget", ids[1], "--agent", "a", "--json") == {"erased": 1}
    cli("configure", "--dispute-window", "5m", "--agent", "a")
    cli("export", tmp_path / "log.jsonl")
    cli("import", tmp_path / "log.jsonl", "--namespace", "copy")
    assert cli("export") == cli("export", "--namespace", "copy")


@pytest.mark.parametrize(
    "verb", [["recall", "x"], ["status"], ["log"], ["verify"], ["rebuild"], ["consolidate"]]
)
def test_a_mistyped_path_is_an_error_and_no_new_store(cli, tmp_path, verb):
    path = tmp_path / "taem.db"
    assert f"there is no store at {path}" in cli(*verb, "--db", path, status=1)
    assert not path.exists()


def test_a_mistake_is_one_line_that_names_it(cli):
    assert "--agent" in cli("observe", "note", status=2)
    assert "--agnet" in cli("recall", "x", "--agnet", "a", status=2)
    assert "text must not be empty" in cli("observe", " ", "--agent", "a", status=1)
    assert "--metadata is not JSON" in cli("observe", "note", "--agent", "a", "--metadata", "{", status=1)
    assert "like 30s" in cli("consolidate", "--every", "often", status=1)
    assert "absent.csv" in cli("import", "absent.csv", status=1)


def test_an_agents_text_cannot_drive_the_terminal(cli, default_models):
    text = "alert \x1b[2J\x1b]0;owned\x07 [red]x[/red] :fire: \u202e"
    id = cli("observe", text, "--agent", "[bold]\x1b[1m").strip()
    for verb in (["recall", "alert"], ["log"], ["memories"], ["explain", id]):
        shown = cli(*verb)
        assert not set(shown) & set("\x1b\x07\u202e")
        assert "[red]x[/red] :fire:" in shown
    assert cli("recall", "alert", "--json")[0]["text"] == text


def test_a_note_can_come_from_standard_input():
    command = [*ACCORD, "observe", "-", "--agent", "a", "--json"]
    assert (
        json.loads(subprocess.check_output(command, input="\ufeffCafé\r\nopen\r\n".encode()))["text"]
        == "Café\nopen"
    )


def test_long_work_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "notes.csv").write_text("text\n" + "".join(f"note {n}\n" for n in range(3000)))
    screen, terminal = pty.openpty()
    command = [*ACCORD, "import", tmp_path / "notes.csv", "--agent", "a", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert json.load(process.stdout)["added"] == 3000
    os.close(screen)
    assert b"Importing" in shown


def test_the_scheduled_command_consolidates_until_it_is_stopped(db, store):
    with subprocess.Popen(
        [*ACCORD, "consolidate", "--every", "100ms", "--db", db, "--json"], stdout=subprocess.PIPE
    ) as process:
        try:
            eventually(lambda: store.status().consolidator)
            store.observe("The pool holds 100 connections.", agent="a")
            assert json.loads(process.stdout.readline())["observations"] == 1
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, store.status().consolidator) == (0, None)


def test_the_demo_shows_a_merge_an_update_a_dispute_and_look_alikes_kept_apart(tmp_path):
    (tmp_path / "memory.py").write_text("raise SystemExit('a user module was imported')")
    merged, updated, disputed, apart = json.loads(
        subprocess.check_output([*ACCORD, "demo", "--json"], cwd=tmp_path)
    ).values()
    assert merged[0]["agents"] == ["monitor", "support", "triage"]
    assert "200" in updated[0]["text"]
    assert [rival["status"] for rival in updated[0]["rivals"]] == ["superseded"]
    assert [hit["status"] for hit in disputed] == ["disputed", "disputed"]
    assert [(hit["status"], hit["rivals"], "Replica" in hit["text"]) for hit in apart] == [
        ("current", [], True)
    ] * 2
