"""The how-to pages, run as they are written."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from accord.mcp.server import TOOLS
from accord.wire.operations import PREFIX
from tests.interfaces.serving import Site, running

DOCS = Path(__file__).parents[2] / "docs"
DEFAULT_URL = "http://127.0.0.1:8420"
FACT = "The pool holds 100 connections."


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture
def served(default_models, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with running(os.environ["ACCORD_DB"]) as server:
        monkeypatch.setenv("ACCORD_TOKEN", Site(server, "default").token("monitor"))
        yield server


def test_the_curl_example_observes_recalls_and_merges(served):
    (script,) = blocks("http.md", "sh")
    output = subprocess.check_output(["sh", "-ec", script.replace(DEFAULT_URL, served.url)], text=True)
    answers = [json.loads(line) for line in output.splitlines()]
    assert answers[1][0]["text"] == FACT
    assert answers[-1]["fields"] == {"status": "taken", "owner": "monitor"}


@pytest.mark.parametrize(("page", "number"), [("clients.md", 0), ("clients.md", 1), ("langgraph.md", 0)])
def test_a_python_example_recalls_what_it_observed(served, capsys, page, number):
    exec(blocks(page, "python")[number].replace(DEFAULT_URL, served.url), {"__name__": "example"})
    assert FACT in capsys.readouterr().out


def test_the_mcp_settings_start_a_server_whose_tools_are_all_described(served):
    settings = json.loads(blocks("mcp.md", "json")[0])["mcpServers"]["accord"]

    async def main():
        async with Client(StdioServerParameters(**settings, env=dict(os.environ))) as client:
            return [tool.name for tool in (await client.list_tools()).tools]

    assert asyncio.run(main()) == list(TOOLS)
    assert [name for name in TOOLS if f"`{name}`" not in (DOCS / "mcp.md").read_text()] == []


def test_every_route_is_documented(server):
    paths = server.app.openapi()["paths"]
    routes = [
        f"`{verb.upper()} {path.removeprefix(PREFIX)}`"
        for path in paths
        if PREFIX in path
        for verb in paths[path]
    ]
    assert len(routes) > 30
    assert [route for route in routes if route not in (DOCS / "http.md").read_text()] == []
