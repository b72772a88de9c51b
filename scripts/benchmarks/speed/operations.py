"""The operations whose growth is checked. Each returns its seconds: a median, if it is quick."""

import statistics
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from accord import Store
from scripts.benchmarks.speed.timing import seconds

_SAMPLES = 30


def _median(call: Callable, arguments: Iterable) -> float:
    return statistics.median(seconds(call, argument) for argument in arguments)


def _ids(store: Store) -> list[str]:
    """From the middle of the log."""
    return [memory.id for memory in islice(store.memories(after=store.status().position // 2), _SAMPLES)]


def _verify(store: Store) -> None:
    assert store.verify()


def _entity(store: Store, _: Path) -> float:
    """Names that five notes have in either store, so that the job is the same."""
    names = [f"Quillon-{number}" for number in range(_SAMPLES)]
    rows = ({"text": f"{name} runs job {job}.", "agent": "one"} for name in names for job in range(5))
    store.observe_many(rows)
    return _median(store.entity, names)


def _records(store: Store, _: Path) -> float:
    def patch(number: int) -> None:
        version = store.records.get("ticket/1").version
        store.records.patch("ticket/1", {"step": number}, version=version, agent="one")

    store.records.create("ticket/1", {"title": "The pool is full"}, agent="one")
    return _median(patch, range(_SAMPLES))


OPERATIONS: dict[str, Callable[[Store, Path], float]] = {
    "export": lambda store, file: seconds(store.export, file),
    "import": lambda store, file: seconds(store.import_file, file),
    "rebuild": lambda store, _: seconds(store.rebuild),
    "verify": lambda store, _: seconds(_verify, store),
    "explain": lambda store, _: _median(store.explain, _ids(store)),
    "status": lambda store, _: _median(lambda _: store.status(), range(_SAMPLES)),
    "records": _records,
    "entity": _entity,
    "forget": lambda store, _: _median(lambda id: store.forget(id, agent="one"), _ids(store)),
}
WHOLE_LOG = ("export", "import", "rebuild", "verify")
"""These have to read every event."""
