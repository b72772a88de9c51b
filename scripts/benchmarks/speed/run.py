"""Runs parts of the benchmark, and prints each row as it comes."""

import json
import os
from dataclasses import asdict

from accord.projections.models.hub import model_folder
from scripts.benchmarks.speed import parts, plots
from scripts.benchmarks.speed.report import Row
from scripts.benchmarks.speed.systems import MODEL
from scripts.benchmarks.speed.workspace import Workspace


def run(names: list[str]) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every start would compile its source.
    model_folder(MODEL)  # The peers run offline, which spares them the hub's round trips.
    with Workspace() as space:
        for name in names:
            print(f"\n{name} (load average {os.getloadavg()[0]:.1f})", flush=True)
            rows = []
            for line in getattr(parts, name)(space):
                print(line, flush=True)
                rows += [asdict(line)] if isinstance(line, Row) else []
            (space.cache / f"{name}.json").write_text(json.dumps(rows))
        plots.draw(space.cache)
