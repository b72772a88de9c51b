"""Judges' versions. They are kept apart from the judge, so that `status` imports no model."""

from accord.memory.errors import IncompatibleStore
from accord.memory.events import judge_of
from accord.memory.log import Log
from accord.projections.views.judges import read_judges

VERSION = "2"
"""Goes into the log with each decision. Raise it when the judge's weights or rules change."""


def older_judges(log: Log, version: str) -> dict[str, int]:
    """By each judge older than `version`, the position from which its decisions remain."""
    own = judge_of(version)
    return {judge: at for judge, at in read_judges(log).items() if judge != own and not _is_newer(judge, own)}


def require_no_newer_judge(log: Log, version: str) -> None:
    for judge in read_judges(log):
        if _is_newer(judge, judge_of(version)):
            raise IncompatibleStore(
                f"judge {judge} has decided here, and rejudging with judge {version} would undo that; "
                "upgrade Accord"
            )


def _is_newer(judge: str, other: str) -> bool:
    """Only numbers have an order. Any other judge gives way to the one in use."""
    return judge.isdecimal() and other.isdecimal() and int(judge) > int(other)
