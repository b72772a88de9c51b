"""The signals that ranking uses. Any can be switched off, to measure what it adds."""

import os
from typing import Literal, get_args

from accord.memory.errors import InvalidInput

Signal = Literal[
    "meaning", "words", "context", "agent", "time", "substance", "recency", "confidence", "graph"
]
SIGNALS: tuple[Signal, ...] = get_args(Signal)


def active_signals() -> frozenset[Signal]:
    """All but those that ACCORD_RECALL_WITHOUT lists."""
    without = os.environ.get("ACCORD_RECALL_WITHOUT", "").replace(",", " ").split()
    if unknown := [name for name in without if name not in SIGNALS]:
        raise InvalidInput(f"ACCORD_RECALL_WITHOUT names {unknown[0]!r}. Choose from {', '.join(SIGNALS)}.")
    return frozenset(signal for signal in SIGNALS if signal not in without)
