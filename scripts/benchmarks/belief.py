"""Accuracy and calibration on crowd labels, answers about the past, and the cost of a long history."""

import csv
import random
import statistics
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import accord

START = datetime(1970, 1, 1, tzinfo=UTC)
BINS = 10
DIAGRAM = Path(__file__).parents[2] / "docs" / "images" / "calibration.png"


def run(data: Path) -> None:
    crowd(data / "crowd")
    successions()
    for claims in (True, False):
        metric(claims)


@contextmanager
def new_store(**options):
    with TemporaryDirectory() as folder, accord.connect(Path(folder, "bench.db"), **options) as store:
        yield store


def crowd(folder: Path) -> None:
    print("\nCrowd labels as claims at one instant\nset           right  majority    ECE  vote share's")
    figures, pooled = [], {"Accord": [], "Vote share": []}
    for path in sorted(path for path in folder.iterdir() if path.is_dir()):
        labels, truth = _rows(path / "label.csv"), dict(_rows(path / "truth.csv"))
        ours, theirs = _leading_values(labels, truth), _majority(labels, truth)
        figures.append((ours[:, 1].mean(), theirs[:, 1].mean(), _error(ours), _error(theirs)))
        pooled["Accord"].append(ours)
        pooled["Vote share"].append(theirs)
        _print_row(path.name, figures[-1])
    _print_row("mean", np.mean(figures, axis=0))
    _draw(pooled)


def _print_row(name, figures):
    print(f"{name:12}", *(f"{figure:7.3f}" for figure in figures), flush=True)


def _rows(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))[1:]


def _leading_values(labels, truth):
    """For each item with a known answer: the top confidence, and whether that value is right."""
    with new_store() as store:
        seen = store.observe_many(
            {
                "text": f"Item {item} is {label}.",
                "agent": worker,
                "claim": (item, "label", label),
                "observed_at": START,
            }
            for item, worker, label in labels
        )
        store.consolidate()
        claims = {one.id: one.claim for one in seen}
        values = defaultdict(dict)
        for memory in store.memories(["current", "disputed"]):
            claim = claims[memory.observation_ids[0]]
            values[claim.subject][claim.value] = memory.confidence
    return _leaders(values, truth)


def _majority(labels, truth):
    votes = defaultdict(Counter)
    for item, _, label in labels:
        votes[item][label] += 1
    return _leaders(
        {item: {v: n / own.total() for v, n in own.items()} for item, own in votes.items()}, truth
    )


def _leaders(values, truth):
    """A tie counts as the share of the tied values that is right."""
    rows = []
    for item in truth.keys() & values.keys():
        top = max(values[item].values())
        rows.append((top, statistics.mean(v == truth[item] for v, p in values[item].items() if p == top)))
    return np.array(rows, float)


def _bins(rows):
    return np.minimum((rows[:, 0] * BINS).astype(int), BINS - 1)


def _error(rows):
    return np.abs(np.bincount(_bins(rows), rows[:, 0] - rows[:, 1])).sum() / len(rows)


def _draw(pooled):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4), layout="constrained")
    for axes, (name, sets) in zip(figure.subplots(1, 2, sharey=True), pooled.items(), strict=True):
        rows = np.concatenate(sets)
        weights = np.concatenate([np.full(len(own), 1 / len(own) / len(sets)) for own in sets])
        mass, stated, right = (np.bincount(_bins(rows), weights * w, BINS) for w in (1, *rows.T))
        used = mass > 0.002
        points = stated[used] / mass[used], right[used] / mass[used]
        axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
        axes.plot(*points)
        axes.scatter(*points, s=20 + 600 * mass[used])
        axes.set(title=name, xlabel="Confidence of the leading value", xlim=(0, 1.03), ylim=(0, 1.03))
    figure.axes[0].set_ylabel("Share that is right")
    DIAGRAM.parent.mkdir(exist_ok=True)
    figure.savefig(DIAGRAM, dpi=110)


def successions() -> None:
    from faker import Faker

    fake, rng = Faker(), random.Random(0)
    fake.seed_instance(0)
    rows, questions = [], []
    for _ in range(40):
        office, place = rng.choice([("mayor", fake.unique.city), ("chief executive", fake.unique.company)])
        subject = f"{office} of {place()}"
        years = sorted(rng.sample(range(50), rng.randint(4, 10)))
        for year, end in zip(years, [*years[1:], 55], strict=True):
            text, since = (
                f"The {subject} is {fake.first_name()} {fake.last_name()}.",
                timedelta(days=365 * year),
            )
            rows.append({"text": text, "agent": f"archive-{rng.randint(1, 3)}", "observed_at": START + since})
            questions.append(
                (f"Who is the {subject}?", START + timedelta(days=365 * rng.uniform(year, end)), text)
            )
    rng.shuffle(rows)
    with new_store() as store:
        for part in range(5):
            store.observe_many(rows[part::5])
            store.consolidate()
        right = [
            [hit.text for hit in store.recall(ask, as_of=then, k=1)] == [text]
            for ask, then, text in questions
        ]
    print(f"\nSuccessions, shuffled over 5 passes: first hit right for {sum(right)} of {len(right)} dates")


def metric(claims: bool) -> None:
    values = random.Random(0).choices(range(5000), k=1000)
    texts = [f"The depth of the ingest queue is {value}." for value in values]
    seconds = []
    with new_store() as store:
        for minute, (text, value) in enumerate(zip(texts, values, strict=True)):
            claim = ("ingest queue", "depth", value) if claims else None
            began = time.perf_counter()
            store.observe(text, agent="monitor", claim=claim, observed_at=START + timedelta(minutes=minute))
            store.consolidate()
            seconds.append(time.perf_counter() - began)
        standing = len(list(store.memories(["current", "disputed"])))
        hits = [
            store.recall("ingest queue depth", as_of=START + timedelta(minutes=n + 0.5)) for n in range(1000)
        ]
    right = sum([hit.text for hit in found] == [text] for found, text in zip(hits, texts, strict=True))
    early, late = (statistics.median(part) * 1000 for part in (seconds[5:25], seconds[-20:]))
    rivals = max(len(hit.rivals) for found in hits for hit in found)
    print(f"\nA metric updated 1,000 times, {'as claims' if claims else 'in plain text'}: {standing} current")
    print(f"{right} of 1,000 past answers right; at most {rivals} rivals on a hit")
    print(f"Updates 6 to 25 take {early:.0f} ms each, and the last twenty {late:.0f} ms")
