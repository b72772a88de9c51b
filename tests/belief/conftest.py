import pytest

from tests.helpers import at, connect


class Team:
    """Agents that report values for one question, in plain text or as claims."""

    def __init__(self, store, claims):
        self.store = store
        self.claims = claims

    def says(self, agents, value, subject="plan", fields=(), **offset):
        claim = (subject, "value", value) if self.claims else None
        row = {"text": f"{subject} is {value}", "claim": claim, "observed_at": at(**offset), **dict(fields)}
        seen = self.store.observe_many(row | {"agent": agent} for agent in agents)
        self.store.consolidate()
        return seen[0]

    def believes(self, subject="plan", **options):
        hits = self.store.recall(subject, **options)
        return [(hit.text.removeprefix(f"{subject} is "), hit.status) for hit in hits if subject in hit.text]

    def earn_records(self, right, wrong=""):
        rows = [(agent, n, agent in right) for n in range(20) for agent in right + wrong]
        self.store.observe_many(
            {"text": f"fact{n}", "agent": agent, "claim": (f"fact{n}", "value", value)}
            for agent, n, value in rows
        )
        self.store.consolidate()


@pytest.fixture(params=["text", "claims"])
def team(request, judge):
    with connect() as store:
        yield Team(store, request.param == "claims")


@pytest.fixture
def stored_team(store, judge):
    """In plain text, on each database."""
    return Team(store, claims=False)
