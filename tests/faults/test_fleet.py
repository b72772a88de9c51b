"""Real nodes and consolidators on one PostgreSQL, directly and through PgBouncer."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import accord
from accord.cli import run
from tests.helpers import eventually, python, require, texts
from tests.postgres import free_port

NODE = """
import datetime, accord.__main__, accord.consolidator.lease as lease
lease.TTL = datetime.timedelta(seconds=3)
accord.__main__.main()
"""
POOLER = """
[databases]
* = host=127.0.0.1 port={server} user=accord
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
"""


@contextmanager
def running(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(params=["direct", "pooled"])
def db(request, postgres):
    name = f"fleet_{request.param}"
    postgres.execute(f"CREATE DATABASE {name}")
    if request.param == "direct":
        yield postgres.url(name)
        return
    program, port = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), free_port()
    require(program, "PgBouncer is not installed, so the fleet was not tested through it")
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as settings:
        Path(settings.name).chmod(0o644)
        print(POOLER.format(server=postgres.port, port=port), file=settings, flush=True)
        with running(subprocess.Popen([program, "-q", settings.name], user=postgres.user)):
            eventually(lambda: listens(port))
            yield f"postgresql://accord@127.0.0.1:{port}/{name}"


def test_nodes_share_one_memory_and_consolidators_take_over_from_one_that_dies(db, capsys):
    run(["token", "create", "--agent", "a", "--all-namespaces", "--db", db])
    token, ports, names = (
        capsys.readouterr().out.strip(),
        [free_port(), free_port()],
        ["red", "green", "blue"],
    )
    with ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(
                running(python(NODE, *arguments, "--db", db, stdout=subprocess.DEVNULL))
            )

        def report(size):
            for name in names:
                writer, reader = clients[name][size % 2], clients[name][1 - size % 2]
                writer.observe(f"The {name} pool holds {size}.", agent="a", claim=(name, "size", size))
                assert f"The {name} pool holds {size}." in texts(reader.recall(f"{name} pool"))
            eventually(lambda: not any(pair[0].status().pending for pair in clients.values()))
            return {pair[0].status().consolidator for pair in clients.values()} - {None}

        for port in ports:
            start("serve", "--port", port, "--every", "never")
        consolidators = [start("consolidate", "--every", "200ms", "--all-namespaces") for _ in range(2)]
        eventually(lambda: all(map(listens, ports)))
        clients = {
            name: [
                stack.enter_context(accord.connect(f"http://127.0.0.1:{port}", namespace=name, token=token))
                for port in ports
            ]
            for name in names
        }

        holder = int(report(1).pop().rpartition(":")[2])
        dying, survivor = sorted(consolidators, key=lambda process: process.pid != holder)
        dying.kill()
        assert report(2) == {f"{socket.gethostname()}:{survivor.pid}"}

    for name in names:
        with accord.connect(db, namespace=name) as store:
            assert texts(store.memories("current")) == [f"The {name} pool holds 2."]
            assert store.verify()
