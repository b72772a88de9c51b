"""Starts the `accord` command."""

import gc
import io
import sys


def main() -> None:
    # Importing makes many objects and no garbage. Not walking them saves a quarter of a short command's time.
    gc.disable()
    from accord.cli import run

    gc.freeze()
    gc.enable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
