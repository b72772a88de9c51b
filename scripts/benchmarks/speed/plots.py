"""Plots of the latest rows of each part, for docs/speed.md."""

import json
from pathlib import Path

from matplotlib.figure import Figure

from scripts.benchmarks.speed.report import Row, figure

_COLOURS = {"goal": "#1b7837", "needed": "#7fbf7b", "MISSED": "#c0392b"}
_PLOTS = {
    "speed-peers.png": (
        ("observe", "appends", "recall", "bulk", "start"),
        "Times as fast as the fastest peer",
    ),
    "speed-growth.png": (("growth",), "Cost at 100,000 memories over that at 10,000"),
}


def draw(folder: Path) -> None:
    for name, (parts, title) in _PLOTS.items():
        files = [folder / f"{part}.json" for part in parts]
        if all(file.exists() for file in files):
            rows = [Row(**row) for file in files for row in json.loads(file.read_text())]
            _ratios(rows, title).savefig(folder / name, dpi=110)
            print(f"Drew {folder / name}")


def _ratios(rows: list[Row], title: str) -> Figure:
    plot = Figure(figsize=(9, 1.3 + 0.27 * len(rows)), layout="constrained")
    axes, places = plot.subplots(), range(len(rows))
    for place, row in enumerate(rows):
        axes.barh(place, row.ratio - 1, left=1, height=0.65, color=_COLOURS[row.verdict])
    axes.scatter([row.needed for row in rows], places, marker="|", s=170, color="black", label="needed")
    if goals := [(row.goal, place) for place, row in enumerate(rows) if row.goal]:
        axes.scatter(*zip(*goals, strict=True), marker="o", s=16, color="black", label="goal")
    axes.set_yticks(places, [row.what for row in rows])
    axes.secondary_yaxis("right").set_yticks(places, [f"{figure(row.ratio)}×" for row in rows])
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xscale="log", title=title, ylim=(len(rows) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}×")
    plot.legend(loc="outside lower center", ncols=2, frameon=False)
    return plot
