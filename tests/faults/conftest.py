"""Real processes and servers, hurt at seeded moments. `scripts/bench faults` runs the long form."""

import os
from datetime import timedelta

import pytest

from accord.consolidator import lease


@pytest.fixture
def rounds():
    """Of the two sizes given, the one that this run calls for."""
    return lambda quick, long: long if os.environ.get("ACCORD_TEST_LONG") else quick


@pytest.fixture
def short_lease(monkeypatch):
    monkeypatch.setattr(lease, "TTL", timedelta(seconds=1))
