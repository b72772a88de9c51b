"""scripts/bench: runs one benchmark, or some of its parts."""

import argparse
from importlib import import_module
from pathlib import Path

PARTS = {
    "quality": ["stories", "judge", "belief", "recall"],
    "faults": ["faults"],
    "speed": [
        *("observe", "appends", "recall", "million", "bulk", "start", "command"),
        *("consolidation", "passes", "busy", "interfaces", "growth"),
    ],
}

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("benchmark", choices=PARTS)
parser.add_argument("parts", nargs="*", help=f"by default all of them: {PARTS}")
parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="see docs/development.md")
arguments = parser.parse_args()

known = PARTS[arguments.benchmark]
if unknown := set(arguments.parts) - set(known):
    parser.error(f"unknown parts {sorted(unknown)}; choose from {known}")
if arguments.benchmark == "quality" and not arguments.data.is_dir():
    parser.error(f"there is no folder {arguments.data}; give the evaluation data with --data")
if arguments.benchmark == "speed":
    import_module("scripts.benchmarks.speed.run").run(arguments.parts or known)
else:
    for part in arguments.parts or known:
        import_module(f"scripts.benchmarks.{part}").run(arguments.data)
