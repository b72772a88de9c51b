"""The folder of prepared models. Each is built once, by one process, and appears whole or not at all."""

import hashlib
import logging
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from accord.memory.errors import AccordError, ModelError, describe
from accord.memory.forks import gate
from accord.memory.progress import announce
from accord.projections.models.hub import model_folder
from accord.settings import Settings


def prepared(
    name: str, recipe: str, build: Callable[[Path, Path], None], revision: str | None = None
) -> Path:
    """The folder that `build(model's folder, empty folder)` fills, on first use only.

    `recipe` names what `build` makes: change it whenever the files would differ.
    """
    label = re.sub(r"[^\w.-]+", "-", name)[-60:].strip("-.")
    target = Settings().cache / "models" / f"{label}-{recipe}-{_fingerprint(name)}"
    if not target.is_dir():
        with failing_as(f"Cannot prepare the model {name!r}", "Check the model, and ACCORD_CACHE's folder."):
            _build_once(name, revision, target, build)
    return target


def _build_once(name: str, revision: str | None, target: Path, build: Callable[[Path, Path], None]) -> None:
    from filelock import FileLock

    source = model_folder(name, revision)
    target.parent.mkdir(parents=True, exist_ok=True)
    task = f"Preparing {name} (once)"
    announce(task, 0, None)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if not target.is_dir():
            draft = Path(scratch, "draft")
            draft.mkdir()
            with quietly():
                build(source, draft)
            draft.rename(target)
    announce(task, 1, 1)


def _fingerprint(name: str) -> str:
    """A hub model is known by its name; a local one also by its files, which may be trained again."""
    folder = Path(name).expanduser()
    files = sorted(file for file in folder.resolve().rglob("*") if file.is_file()) if folder.is_dir() else []
    state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr((name, state)).encode()).hexdigest()[:12]


@contextmanager
def failing_as(cause: str, remedy: str) -> Iterator[None]:
    """Model libraries raise errors of any type. Turn them into one line. A fork waits for the block."""
    try:
        with gate:
            yield
    except AccordError:
        raise
    except Exception as error:
        raise ModelError(f"{cause} ({describe(error)[:200]}). {remedy}") from error


@contextmanager
def quietly() -> Iterator[None]:
    """Keep the bars, reports and warnings of torch and transformers off the user's terminal."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from transformers.utils import logging as reports

        loggers = [logging.getLogger(name) for name in ("transformers", "sentence_transformers")]
        levels, bars = [logger.level for logger in loggers], reports.is_progress_bar_enabled()
        reports.disable_progress_bar()
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
            if bars:
                reports.enable_progress_bar()
