"""Export and import, by path or by open file."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from accord.memory.errors import InvalidInput
from accord.memory.events import Event
from accord.transfer import logfile
from accord.transfer.dialects import SYNONYMS
from accord.transfer.importing import Destination, Imported, import_observations
from accord.transfer.sources import read_rows

File = str | os.PathLike[str] | IO[bytes]


def export(events: Callable[[], Iterable[Event]], file: File) -> int:
    """A path is written whole or not at all, and is private to its owner."""
    if not isinstance(file, str | os.PathLike):
        return logfile.export(events(), file)
    path = Path(file)
    if path.exists():
        raise InvalidInput(f"{path} exists; remove it or choose another name")
    with _reporting_errors_of(path), TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "export")
        draft.touch(0o600)
        with draft.open("wb") as opened:
            count = logfile.export(events(), opened)
            opened.flush()
            os.fsync(opened.fileno())
        draft.rename(path)
    return count


def import_file(store: Destination, file: File, agent: str | None, day_first: bool | None) -> Imported:
    with _rereadable(file) as opened:
        rows = read_rows(opened, SYNONYMS["text"])
        first = next(rows, None)
        if first and logfile.is_event(first[1]):
            return store._restore(chain([first], rows))
        rows.close()
        return import_observations(store, opened, agent, day_first)


@contextmanager
def _rereadable(file: File) -> Iterator[IO[bytes]]:
    if isinstance(file, str | os.PathLike):
        with (
            _reporting_errors_of(Path(file)),
            Path(file).open("rb") as opened,
            _rereadable(opened) as rereadable,
        ):
            yield rereadable
    elif file.seekable():
        yield file
    else:
        with TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            yield copy


@contextmanager
def _reporting_errors_of(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"cannot use {path}: {error.strerror}; check the path") from None
