"""Finding a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import io
from contextvars import copy_context
from pathlib import Path
from typing import Any

from accord.memory.errors import ModelError, describe
from accord.memory.progress import announce

_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]
_WEIGHTS = ("*.safetensors", "*pytorch_model*.bin")


def model_folder(name: str, revision: str | None = None) -> Path:
    """The folder that holds `name`, a hub id or a path. Only a model not yet cached needs the network."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        return _snapshot(name, revision, _SETTINGS, local_files_only=True) or _download(name, revision)
    except (OSError, HFValidationError, httpx.HTTPError) as error:
        cause = describe(error)[:160]
        raise ModelError(
            f"Cannot get the model {name!r} ({cause}). Check the name and the network, or give a folder."
        ) from error


def _snapshot(name: str, revision: str | None, patterns: list[str], **options: Any) -> Path | None:
    """The model's folder once it has these files, or None if it has no weights."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    options |= {"allow_patterns": patterns, "ignore_patterns": _OTHER_RUNTIMES}
    try:
        folder = Path(snapshot_download(name, revision=revision, **options))
    except LocalEntryNotFoundError:
        if options.get("local_files_only"):
            return None
        raise
    return folder if any(any(folder.rglob(pattern)) for pattern in _WEIGHTS) else None


def _download(name: str, revision: str | None) -> Path:
    task = f"Downloading {name}"
    announce(task, 0, None)
    for weights in _WEIGHTS:
        # The main weights come last, so that a cache that has them is complete.
        _snapshot(name, revision, [*_SETTINGS, f"*/{weights}"], tqdm_class=_bar(task))
        if folder := _snapshot(name, revision, [*_SETTINGS, weights], tqdm_class=_bar(task)):
            announce(task, 1, 1)
            return folder
    raise FileNotFoundError("it has no PyTorch weights")


def _bar(task: str) -> Any:
    """A progress bar class that prints nothing, and announces its bytes under `task`."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    context = copy_context()  # The hub downloads on threads of its own.

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *items: Any, **options: Any) -> None:
            super().__init__(
                *items, total=options.get("total"), unit=options.get("unit", ""), file=io.StringIO()
            )

        def update(self, n: int = 1) -> None:
            super().update(n)
            if self.unit == "B" and self.n != self.total:
                context.copy().run(announce, task, self.n, self.total)

    return Bar
