from itertools import count

import httpx
import pytest

from tests.interfaces.serving import Site, running

_numbers = count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One for all tests, each in a namespace of its own. It has no schedule, so nothing moves by itself."""
    with running(tmp_path_factory.mktemp("served") / "store.db") as server:
        yield server


@pytest.fixture
def site(server, default_models):
    site = Site(server, f"team-{next(_numbers)}")
    with site.stack:
        yield site


@pytest.fixture
def http(site):
    """Plain HTTP as the agent `ann`, at the namespace's prefix."""
    with httpx.Client(base_url=site.base, headers=site.bearer("ann"), trust_env=False) as client:
        yield client
