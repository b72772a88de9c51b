"""Real servers for the tests: on a thread, where the models can be faked, or as the command."""

import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager
from unittest.mock import patch
from urllib.parse import quote

import accord
from accord.http.server import Server
from accord.memory.db.database import Database
from accord.memory.tokens import NewToken, Tokens
from tests.helpers import eventually

ACCORD = [sys.executable, "-m", "accord"]


@contextmanager
def running(location, every=None, hosts=()):
    with closing(Database(str(location))) as database:
        server = Server(database, "127.0.0.1", 0, hosts)
        thread = threading.Thread(target=server.run_until_stopped, args=[every])
        thread.start()
        try:
            eventually(lambda: server.started or not thread.is_alive())
            yield server
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def command(*arguments, **environment):
    """`accord serve` in a process of its own. Yields it with its URL."""
    with subprocess.Popen(
        [*ACCORD, "serve", "--port", "0", *arguments],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process, re.search(r"http://[\d.]+:\d+", process.stdout.readline())[0]
        finally:
            process.terminate()


class Site:
    """One namespace on a server."""

    def __init__(self, server, namespace):
        self.url, self.namespace = server.url, namespace
        self.base = f"{server.url}/v1/{quote(namespace, safe='')}"
        self.tokens = Tokens(server.namespaces.database)
        self.local = server.namespaces[namespace]
        self.stack = ExitStack()

    def token(self, agent, role="agent", **rest):
        return self.tokens.create(
            NewToken(**{"agent": agent, "role": role, "namespace": self.namespace} | rest)
        )

    def bearer(self, *arguments, **rest):
        return {"authorization": f"Bearer {self.token(*arguments, **rest)}"}

    def connect(self, agent, role="agent"):
        store = accord.connect(self.url, namespace=self.namespace, token=self.token(agent, role))
        return self.stack.enter_context(store)

    def dispute(self, first="pool size is 100", second="pool size is 200"):
        seen = [self.local.observe(first, agent="ann"), self.local.observe(second, agent="bob")]
        self.local.consolidate()
        return seen

    def dispute_by_an_older_judge(self, judge):
        with patch.object(judge, "version", "0"):
            self.dispute()

    def escalation(self, name="plans/failover"):
        records = self.local.records
        records.create(name, {"step": "drain"}, agent="ann")

        def plan(record):
            records.patch(name, {"step": "promote"}, version=record.version, agent="ann")
            return {"step": "roll back"}

        try:
            records.update(name, plan, agent="bob", replans=0)
        except accord.Conflict as conflict:
            return conflict.escalation
