"""Clocks and percentiles."""

import re
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path


def seconds(call: Callable, *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def percentiles(durations: Iterable[float]) -> dict[str, float]:
    """In milliseconds."""
    cuts = statistics.quantiles(durations, n=20, method="inclusive")
    return {"p50": 1000 * cuts[9], "p95": 1000 * cuts[18]}


def peak_megabytes() -> float:
    """Of this process, on Linux. getrusage would count the peak of the process that started it."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
