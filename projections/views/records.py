"""The records' view, and how often writes meet a change that their writer has not seen."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Literal

from sqlalchemy import Row, select

from accord.memory.log import Log
from accord.memory.records.tables import EVENT_TYPES, TABLES, VIEW_NAME, apply_events, record_events
from accord.projections.projector import Projector, View

RECORDS = View(VIEW_NAME, TABLES, EVENT_TYPES, apply_events)

WINDOW = 10_000
"""Only this many of the latest events count, so that a rate tells how things go now."""
HEALTHY_BELOW = 0.01
HIGH_ABOVE = 0.10

_PREFIX = re.compile(r"[^/:]*[/:]")
Entry = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Intervals:
    """Seconds from read to write, of the conflicts whose writers handed back `read_at`."""

    count: int
    median: float
    p90: float
    longest: float


@dataclass(frozen=True)
class Rate:
    writes: int
    """Tried, whether written or refused."""
    conflicts: int
    rate: float
    health: Literal["healthy", "elevated", "high"]
    merged: float
    """This and the next two are shares of the conflicts. The rest were left to their writers."""
    replanned: float
    escalated: float
    intervals: Intervals | None


@dataclass(frozen=True)
class ConflictRates:
    total: Rate
    by_prefix: dict[str, Rate]
    by_agent: dict[str, Rate]
    by_interface: dict[str, Rate]
    advice: str | None


def read_rates(log: Log) -> ConflictRates:
    latest = select(record_events).where(record_events.c.namespace == log.namespace)
    latest = latest.order_by(record_events.c.position.desc()).limit(WINDOW)
    with Projector(log, RECORDS).reading() as (connection, _):
        entries = [entry for entry in connection.execute(latest) if entry.outcome != "closed"]
    by_prefix = _grouped(entries, lambda entry: _prefix(entry.name))
    return ConflictRates(
        total=_rate(entries),
        by_prefix=by_prefix,
        by_agent=_grouped(entries, lambda entry: entry.agent),
        by_interface=_grouped(entries, lambda entry: entry.interface),
        advice=_advice([prefix for prefix, rate in by_prefix.items() if rate.health == "high"]),
    )


def _prefix(name: str) -> str:
    """Up to the first slash or colon; without one, the name less the number that ends it."""
    return match[0] if (match := _PREFIX.match(name)) else name.rstrip("0123456789")


def _grouped(entries: Sequence[Entry], key: Callable[[Entry], str]) -> dict[str, Rate]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    rates = {name: _rate(group) for name, group in groups.items()}
    return dict(sorted(rates.items(), key=lambda item: (-item[1].conflicts, item[0])))


def _rate(entries: Sequence[Entry]) -> Rate:
    outcomes, remedies = [entry.outcome for entry in entries], [entry.remedy for entry in entries]
    conflicts = [entry for entry in entries if entry.outcome in ("merged", "refused")]
    writes = len(entries) - outcomes.count("escalated")
    rate = len(conflicts) / writes if writes else 0.0

    def share(count: int) -> float:
        # The window may start between a conflict and its answer.
        return min(1.0, count / len(conflicts)) if conflicts else 0.0

    return Rate(
        writes=writes,
        conflicts=len(conflicts),
        rate=rate,
        health="healthy" if rate < HEALTHY_BELOW else "high" if rate > HIGH_ABOVE else "elevated",
        merged=share(outcomes.count("merged") + remedies.count("merge")),
        replanned=share(remedies.count("replan")),
        escalated=share(outcomes.count("escalated")),
        intervals=_intervals(sorted(entry.seconds for entry in conflicts if entry.seconds is not None)),
    )


def _intervals(seconds: Sequence[float]) -> Intervals | None:
    if not seconds:
        return None
    return Intervals(len(seconds), *(seconds[ceil(len(seconds) * share) - 1] for share in (0.5, 0.9, 1)))


def _advice(prefixes: Sequence[str]) -> str | None:
    if not prefixes:
        return None
    where = ", ".join(map(repr, prefixes[:3])) + (f" and {len(prefixes) - 3} more" if prefixes[3:] else "")
    return (
        f"Over {HIGH_ABOVE:.0%} of writes conflict under {where}. Give the agents separate namespaces, "
        "have them add observations in place of edits, or divide the work so that a record has one writer."
    )
