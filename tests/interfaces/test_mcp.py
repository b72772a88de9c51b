"""Through the official client."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from accord.mcp.server import TOOLS
from tests.helpers import connect, eventually


@asynccontextmanager
async def over_http(site, agent, role="agent", mode="auto"):
    async with (
        httpx2.AsyncClient(headers=site.bearer(agent, role), trust_env=False) as http,
        Client(streamable_http_client(site.url + "/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def over_stdio(*arguments, **environment):
    arguments = ["-m", "accord", "mcp", "--agent", "ann", *arguments]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | environment))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_one_command_observes_consolidates_recalls_and_meets_a_conflict():
    async def main(store):
        async with over_stdio("--every", "100ms") as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            claim = {"subject": "pool", "attribute": "size", "value": 100}
            await call(client, "observe", text="The pool holds 100 connections.", claim=claim)
            store.observe("The pool holds 200 connections.", agent="bob", claim=("pool", "size", 200))
            await asyncio.to_thread(eventually, store.conflicts)
            answer = await client.call_tool("recall", {"query": "How big is the pool?"})
            assert 'disputed by "The pool holds 100 connections."' in answer.content[0].text

            await call(client, "create_record", name="tickets/1", fields={"owner": None})
            store.records.patch("tickets/1", {"owner": "bob"}, version=1, agent="bob")
            patch = {"name": "tickets/1", "changes": {"owner": "ann"}}
            met = await call(client, "patch_record", **patch, version=1)
            assert (met["conflict"], met["changed"], met["changed_by"]) == (
                True,
                {"owner": "bob"},
                {"owner": "bob"},
            )
            assert (await call(client, "patch_record", **patch, version=met["version"]))["version"] == 3

    with connect() as store:
        asyncio.run(main(store))
        assert store.status().conflict_rates.by_interface["mcp"].conflicts == 1


NOISY_MODEL_THAT_NEVER_LOADS = """
import threading, accord.cli, accord.projections.models.encoder as encoder
def load(name=None):
    print("loading", flush=True)
    threading.Event().wait()
encoder.load_encoder = load
accord.cli.run(["mcp", "--agent", "ann", "--every", "1ms"])
"""


def test_the_handshake_needs_no_model_and_output_is_pure():
    with connect() as store:
        store.observe("waiting", agent="bob")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", NOISY_MODEL_THAT_NEVER_LOADS], text=True, **pipes) as server:

        def ask(method, params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())["result"]

        try:
            assert ask("initialize", hello)["serverInfo"]["name"] == "accord"
            assert server.stderr.readline() == "loading\n"
            assert not ask("tools/call", {"name": "observe", "arguments": {"text": "a note"}})["isError"]
        finally:
            server.kill()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_what_was_just_recalled_is_marked_as_repeated(site, mode):
    source = site.local.observe("The db-01 pool size is 100.", agent="bob")

    async def main():
        async with over_http(site, "ann", mode=mode) as ann, over_http(site, "eve", mode=mode) as eve:
            (hit,) = (await call(ann, "recall", query="pool size"))["memories"]
            echo = await call(ann, "observe", text="the db-01 pool size is 100")
            assert (echo["agent"], echo["derived_from"]) == ("ann", [hit["id"]])
            site.local.consolidate()
            assert (await call(ann, "explain", id=hit["id"]))["memory"]["confidence"] == hit["confidence"]
            for client, arguments in [
                (eve, {}),
                (ann, {"checked_myself": True}),
                (ann, {"text": "pool size is 9"}),
            ]:
                assert (await call(client, "observe", **{"text": source.text} | arguments))[
                    "derived_from"
                ] == []
            assert (await call(eve, "entity", name="db-01"))["memories"]
            site.local.forget(everything=True, agent="operator")
            assert (await call(ann, "observe", text=source.text))["derived_from"] == []

    asyncio.run(main())


def test_the_tokens_role_and_agent_hold_for_tools(site):
    own, others = site.dispute()

    async def main():
        async with over_http(site, "ann") as ann, over_http(site, "eve", "reader") as reader:
            assert "observe" not in [tool.name for tool in (await reader.list_tools()).tools]
            assert "needs the agent role" in await refusal(reader, "observe", text="x")
            assert "'agent' is not a known name" in await refusal(ann, "observe", text="x", agent="bob")
            assert "did not observe" in await refusal(ann, "retract", id=others.id)
            assert (await call(ann, "retract", id=own.id))["status"] == "retracted"
            assert "is not a tool" in await refusal(ann, "resolve", id=others.id)

    asyncio.run(main())


def test_a_lease_is_taken_met_renewed_and_released_through_a_server(site):
    site.local.records.create("r", {"a": 1}, agent="ann")

    async def main():
        remote = over_stdio("--db", site.url, "--namespace", site.namespace, ACCORD_TOKEN=site.token("ann"))
        async with remote as ann, over_http(site, "bob") as bob:
            lease = (await call(ann, "lease_record", name="r"))["token"]
            met = await call(bob, "patch_record", name="r", version=1, changes={"a": 2})
            assert (met["written"], met["holder"]) == (False, "ann")
            assert (await call(ann, "lease_record", name="r", lease=lease))["token"] == lease
            await call(ann, "patch_record", name="r", version=1, remove=["a"], lease=lease)
            assert await call(ann, "lease_record", name="r", lease=lease, release=True) == {"released": True}
            assert (await call(bob, "read_record", name="r"))["fields"] == {}
            assert [record["name"] for record in (await call(bob, "list_records"))["records"]] == ["r"]

    asyncio.run(main())


@pytest.mark.parametrize(
    ("claim", "many"),
    [
        ({"subject": "user", "attribute": "likes", "value": "tea"}, None),
        (["user", "likes", "tea"], None),
        ({"subject": "user", "attribute": "likes", "value": "tea", "many": False}, False),
    ],
)
def test_a_claim_that_does_not_say_how_many_is_left_to_the_judge(claim, many):
    async def main():
        async with over_stdio() as client:
            return await call(client, "observe", text="The user likes tea.", claim=claim)

    asyncio.run(main())
    with connect() as store:
        assert next(store.events()).payload["claim"].get("many", False) is many
