import json
import re
from pathlib import Path

import httpx
import pytest

import accord
from accord.cli import run
from accord.memory.times import now
from accord.wire.operations import MAX_BODY_BYTES
from tests.helpers import eventually, texts
from tests.interfaces.serving import command, running

OPEN = {"/", "/web", "/openapi.json", "/health", "/healthz", "/ready", "/readyz"}
FOR_OPERATORS = {"resolve", "merge", "split", "rate", "configure", "rebuild", "verify", "close"}
POSTS_FOR_READERS = {"recall", "mcp"}


def test_every_route_refuses_a_missing_revoked_foreign_or_weak_token(server, site):
    revoked = site.token("ann", "operator")
    site.tokens.revoke(revoked)
    expired = site.token("ann", "operator", expires_in=0.001)
    eventually(lambda: site.tokens.find(expired).expires_at < now())
    foreign = site.token("ann", "operator", namespace=site.namespace + "2")
    reader, agent = site.token("ann", "reader"), site.token("ann")
    routes = [route for route in server.app.routes if route.path not in OPEN]
    assert {route.name for route in routes} >= FOR_OPERATORS | POSTS_FOR_READERS

    with httpx.Client(base_url=site.url, trust_env=False) as client:
        for route in routes:
            (verb,) = route.methods
            path = re.sub("{.*?}", "x", route.path.replace("{namespace}", site.namespace))
            refused = {None: 401, "accord_made_up": 401, revoked: 401, expired: 401}
            if "{namespace}" in route.path:
                refused[foreign] = 403
            if verb != "GET" and route.name not in POSTS_FOR_READERS:
                refused[reader] = 403
            if route.name in FOR_OPERATORS:
                refused[agent] = 403
            for token, status in refused.items():
                response = client.request(
                    verb, path, headers={"authorization": f"Bearer {token}"} if token else {}
                )
                assert (route.name, response.status_code) == (route.name, status)
                assert "accord_" not in response.text
    assert site.local.status().position == 0


def test_the_token_decides_the_agent(site, http):
    assert http.post("/observations", json={"text": "mine"}).json()["agent"] == "ann"
    store = site.connect("ann", "operator")
    for forgery in (
        lambda: store.observe("x", agent="bob"),
        lambda: store.observe_many([{"text": "x", "agent": "ann"}, {"text": "y", "agent": "bob"}]),
        lambda: store.records.create("r", {}, agent="bob"),
        lambda: store.records.lease("r", agent="bob"),
        lambda: store.rate("ann", 1.0, agent="bob"),
    ):
        with pytest.raises(accord.NotAllowed, match="writes as 'ann'"):
            forgery()
    assert http.post("/observations?agent=bob", json={"text": "x"}).status_code == 403
    assert site.local.status().position == 1


def test_an_agent_corrects_only_its_own_observations(site):
    own, others = site.dispute()
    site.local.records.create("r", {}, agent="ann")
    ann = site.connect("ann")
    for overreach in (
        lambda: ann.retract(others.id, agent="ann", only_own=False),
        lambda: ann.forget(others.id, agent="ann"),
        lambda: ann.forget(observed_by="bob", agent="ann"),
        lambda: ann.forget(record="r", agent="ann"),
        lambda: ann.forget(everything=True, agent="ann"),
    ):
        with pytest.raises(accord.NotAllowed):
            overreach()
    assert ann.forget(own.id, agent="ann") == 1
    assert texts(ann.recall("pool size")) == [others.text]
    assert site.connect("eve", "operator").retract(others.id, agent="eve").status == "retracted"


def test_other_hosts_and_origins_are_refused(site, http, tmp_path):
    for headers in ({"host": "rebound.example"}, {"origin": "http://site.example"}, {"origin": "null"}):
        assert http.get("/status", headers=headers).status_code == 403
    assert http.get("/status", headers={"origin": site.url}).status_code == 200
    with running(tmp_path / "store.db", hosts=["Memory.example"]) as server:
        proxied = {"host": "memory.example", "origin": "https://memory.example"}
        assert httpx.get(server.url + "/ready", headers=proxied, trust_env=False).status_code == 200


def test_a_lost_database_fails_readiness_and_is_not_named_to_strangers(tmp_path):
    with (
        running(tmp_path / "store.db") as server,
        httpx.Client(base_url=server.url, trust_env=False) as client,
    ):
        server.namespaces.database.close()
        answers = [
            client.get(path, headers={"authorization": "Bearer x"})
            for path in ("/health", "/ready", "/metrics")
        ]
        assert [answer.status_code for answer in answers] == [200, 503, 503]
        assert not any("store.db" in answer.text for answer in answers)


def test_a_body_is_capped_whether_or_not_it_states_its_length(http):
    chunks = [b" " * 2**20] * (MAX_BODY_BYTES // 2**20 + 1)
    for content in (b"".join(chunks), iter(chunks)):
        assert http.post("/observations", content=content).status_code == 413


def test_a_token_is_printed_alone_stored_hashed_listed_and_revoked(db, capsys):
    assert run(["token", "create", "--agent", "ann", "--namespace", "team", "--db", db]) == 0
    (secret,) = capsys.readouterr().out.splitlines()
    with accord.connect(db) as store, store._log.database.read() as connection:
        assert secret[-40:] not in str(connection.exec_driver_sql("SELECT * FROM accord_tokens").all())

    def listed():
        run(["token", "list", "--json", "--db", db])
        (token,) = json.loads(capsys.readouterr().out)
        return token

    token = listed()
    assert [token[name] for name in ("agent", "namespace", "role", "state")] == [
        "ann",
        "team",
        "agent",
        "active",
    ]
    assert run(["token", "revoke", token["id"], "--db", db, "--namespace", "other"]) == 1
    assert run(["token", "revoke", token["id"], "--db", db]) == 0
    capsys.readouterr()
    assert listed()["state"] == "revoked"


def test_only_the_first_start_prints_a_link_and_nothing_else_shows_a_token(tmp_path):
    db = str(tmp_path / "served.db")
    with command("--db", db) as (process, url):
        assert url.startswith("http://127.0.0.1:")
        token = process.stdout.readline().strip().partition(f"{url}/#token=")[2]
        with accord.connect(url, token=token) as store:
            assert store.verify()
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("", 0)
    with command("--db", db) as (process, url), accord.connect(url, token=token) as store:
        assert Path(store.status().database) == Path(db)
        process.terminate()
        assert process.stdout.read() == ""
