"""Random histories: every kind of note, arriving out of order, over several passes."""

from contextlib import suppress
from datetime import timedelta

import accord
from tests.helpers import at


def random_note(rng):
    slot, value = rng.choice(["pool size", "queue depth", "cache port"]), rng.randint(1, 4)
    note = {
        "text": f"{slot} {rng.choice(['is', 'equals'])} {rng.choice(['', '', '', 'maybe '])}{value}",
        "agent": rng.choice("abcd"),
        "observed_at": at(minutes=rng.choice([1, 20, 600]) * rng.randint(0, 9)),
    }
    if rng.random() < 0.3:
        note["claim"] = (slot, "value", value)
    elif rng.random() < 0.3:
        note["text"] += f"; peak is {rng.randint(1, 2)}"
    if rng.random() < 0.1:
        note["expires_at"] = note["observed_at"] + timedelta(hours=rng.randint(1, 20))
    return note


def live_a_history(store, rng, steps=14):
    for _ in range(steps):
        store.observe_many([random_note(rng) for _ in range(rng.randint(1, 5))])
        if rng.random() < 0.6:
            store.consolidate()
        if rng.random() < 0.5:
            correct_something(store, rng)


def correct_something(store, rng):
    memories = list(store.memories())
    memory = rng.choice(memories)
    id = rng.choice([memory.id, *memory.observation_ids])
    corrections = [
        lambda: store.retract(id, agent="operator"),
        lambda: store.resolve(id, agent="operator"),
        lambda: store.split(id, agent="operator"),
        lambda: store.merge([id, rng.choice(memories).id], agent="operator"),
        lambda: store.rate(rng.choice("abcd"), rng.choice([None, 0.2, 0.95]), agent="operator"),
    ]
    with suppress(accord.InvalidInput):
        rng.choice(corrections)()
