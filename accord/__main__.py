"""Starts the `accord` command."""

import io
import sys

from accord.imports import importing


def main() -> None:
    with importing():
        from accord.cli import run

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
