import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import accord
from accord.cli import run
from tests.helpers import texts
from tests.interfaces.serving import Site, running


def test_namespaces_with_awkward_names_stay_apart(server, default_models):
    names = ["a/b", "a%2Fb", "a", "..", "a/records/x", "whoami"]
    sites = [Site(server, name) for name in names]
    for site in sites:
        with site.stack:
            site.connect("ann").observe(f"in {site.namespace}", agent="ann")
    assert [texts(site.local.memories()) for site in sites] == [[f"in {name}"] for name in names]


def test_sixty_four_clients_at_once_lose_nothing(db, default_models):
    with running(db) as server:
        site = Site(server, "default")
        site.local.records.create("r", {}, agent="ann")

        def work(agent):
            with accord.connect(server.url, token=site.token(agent)) as store:
                seen = store.observe(f"{agent} is here", agent=agent)
                store.records.patch("r", {agent: 1}, version=1, agent=agent)
                return texts(store.recall("here", agent=agent)) == [seen.text]

        with ThreadPoolExecutor(64) as clients:
            assert all(clients.map(work, (f"agent{number}" for number in range(64))))
        assert len(site.local.records.get("r").fields) == 64


def test_the_command_line_works_through_a_server(site, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("ACCORD_TOKEN", site.token("ann", "operator"))
    monkeypatch.setenv("ACCORD_AGENT", "ann")
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def accord_(*arguments):
        assert run([*arguments, "--db", site.url, "--namespace", site.namespace]) == 0
        return capsys.readouterr().out

    id = accord_("observe", "db-01 size is 100").strip()
    assert "Consolidated 1" in accord_("consolidate")
    assert json.loads(accord_("recall", "size", "--json"))[0]["observation_ids"] == [id]
    for reading in (["explain", id], ["entity", "db-01"], ["memories"], ["log"], ["export"], ["retract", id]):
        assert "db-01 size is 100" in accord_(*reading)
    for verb in ("status", "agents", "conflicts", "rebuild", "verify"):
        assert accord_(verb)
    accord_("record", "create", "r", '{"a": 1}')
    assert list(site.local.status().conflict_rates.by_interface) == ["cli"]
    assert run(["token", "list", "--db", site.url]) == 1
    assert "needs the database itself" in capsys.readouterr().err


def test_what_only_the_database_can_do_is_refused(site, tmp_path):
    site.local.observe("note", agent="ann")
    remote = site.connect("ann", "operator")
    remote.export(tmp_path / "log.jsonl")
    for call in (remote.reembed, lambda: remote.import_file(tmp_path / "log.jsonl")):
        with pytest.raises(accord.NotAllowed, match="the database, not a URL"):
            call()


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with accord.connect(url, token="secret") as store, pytest.raises(accord.DatabaseError, match=url):
            store.status()
    with pytest.raises(accord.DatabaseError, match="is closed"):
        store.status()


def test_bad_settings_are_refused_without_showing_a_secret(site, tmp_path):
    for db, options in [
        (site.url.replace("//", "//ann:secret@"), {}),
        (site.url + "/?token=secret", {}),
        (site.url, {"token": "secret\nsecret"}),
        (site.url, {"consolidate_every": "1s"}),
        (tmp_path / "store.db", {"token": "secret"}),
    ]:
        with pytest.raises(accord.InvalidInput) as caught:
            accord.connect(db, **options)
        assert "secret" not in str(caught.value)


def test_starting_imports_no_server_client_or_model():
    program = "import sys, accord.cli; accord.cli.run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1].split()
    assert not {"fastapi", "starlette", "httpx", "mcp", "numpy", "anyio", "uvicorn"} & set(loaded)
