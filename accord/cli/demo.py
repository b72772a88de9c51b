"""A small incident, logged by real processes and consolidated by the real schedule."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option, Typer

from accord.bootstrap import connect
from accord.cli.memories import print_memories
from accord.cli.options import AsJson
from accord.cli.output import console, print_json, print_table, say, styled
from accord.memory.errors import AccordError
from accord.memory.times import now

verbs = Typer()

# Each agent's notes, with how many minutes ago it made them.
NOTES = {
    "monitor": [
        (180, "The checkout pool holds 100 connections."),
        (40, "The checkout service is returning 503 errors."),
        (35, "Replica db-01 is in Oslo."),
    ],
    "triage": [
        (38, "Checkout service is responding with 503 errors."),
        (30, "The orders database is down."),
        (28, "Replica db-02 is in Lima."),
    ],
    "support": [
        (37, "the checkout service is returning 503 errors"),
        (25, "The orders database is healthy."),
    ],
    "deployer": [
        (10, "The checkout pool holds 200 connections."),
        (8, "The on-call runbook is in the payments wiki."),
    ],
}
QUESTIONS = {
    "Which errors are customers seeing?": 1,
    "How big is the connection pool?": 1,
    "Is the orders database up?": 2,
    "Where are the replicas?": 2,
}


@verbs.command()
def demo(
    db: Annotated[str | None, Option(help="Keep the result in this store, not in a temporary one.")] = None,
    namespace: Annotated[str, Option(help="Where in that store.")] = "demo",
    as_json: AsJson = False,
) -> None:
    """Watch four agents log an incident, and see what recall makes of it."""
    with TemporaryDirectory() as folder:
        location = db or str(Path(folder, "demo.db"))
        with connect(location, namespace=namespace, consolidate_every="1s") as store:
            start = store.status().position
            with ThreadPoolExecutor(len(NOTES)) as agents:
                list(agents.map(lambda agent: _act(agent, location, namespace), NOTES))
            if not as_json:
                _heading(f"{len(NOTES)} agents, each in processes of its own, wrote to one log")
                notes = [
                    (e.agent, e.payload["text"])
                    for e in store.events(start)
                    if e.payload and e.agent in NOTES
                ]
                print_table(("Agent", "Observation"), notes, wide="Observation")
                say("\nThe schedule is consolidating. The first run downloads and prepares the models.")
            store.consolidate()
            answers = {question: store.recall(question, k=k) for question, k in QUESTIONS.items()}
    if as_json:
        print_json(answers)
        return
    for question, hits in answers.items():
        _heading(f"recall: {question}")
        print_memories(hits)


def _act(agent: str, location: str, namespace: str) -> None:
    for minutes, text in NOTES[agent]:
        at = (now() - timedelta(minutes=minutes)).isoformat()
        command = ["observe", text, "--agent", agent, "--observed-at", at, "--namespace", namespace]
        # The location may hold a password, so it stays off the command line.
        done = subprocess.run(
            [sys.executable, "-P", "-m", "accord", *command],
            env={**os.environ, "ACCORD_DB": location},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise AccordError(f"the {agent} agent failed: {done.stderr}")


def _heading(text: str) -> None:
    console().print(styled(f"\n{text}", "bold"))
