"""Finding a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import io
from pathlib import Path
from typing import Any

from accord.memory.errors import ModelError, describe
from accord.memory.progress import announce

_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]
_WEIGHTS = ("*.safetensors", "*pytorch_model*.bin")


def model_folder(name: str) -> Path:
    """The folder that holds `name`, a hub id or a path. Only a model not yet cached needs the network."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        return _cached(name) or _download(name)
    except (OSError, HFValidationError, httpx.HTTPError) as error:
        cause = describe(error)[:160]
        raise ModelError(
            f"Cannot get the model {name!r} ({cause}). Check the name and the network, or give a folder."
        ) from error


def _cached(name: str) -> Path | None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        folder = Path(
            snapshot_download(
                name, local_files_only=True, allow_patterns=_SETTINGS, ignore_patterns=_OTHER_RUNTIMES
            )
        )
    except LocalEntryNotFoundError:
        return None
    return folder if any(any(folder.rglob(pattern)) for pattern in _WEIGHTS) else None


def _download(name: str) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.utils import filter_repo_objects  # type: ignore[attr-defined]

    task = f"Downloading {name}"
    announce(task, 0, None)
    listed = [file.rfilename for file in HfApi().model_info(name).siblings or []]

    def matching(patterns: list[str] | str) -> list[str]:
        return list(filter_repo_objects(listed, allow_patterns=patterns, ignore_patterns=_OTHER_RUNTIMES))

    weights = matching(_WEIGHTS[0]) or matching(_WEIGHTS[1])
    if not weights:
        raise FileNotFoundError("it has no PyTorch weights")
    for file in matching(_SETTINGS):
        hf_hub_download(name, file, tqdm_class=_bar(None))
    # The main weights come last, so that a cache that has them is complete.
    for file in sorted(weights, key=lambda file: "/" not in file):
        path = Path(hf_hub_download(name, file, tqdm_class=_bar(task)))
    announce(task, 1, 1)
    return path.parents[file.count("/")]


def _bar(task: str | None) -> Any:
    """A progress bar class that prints nothing, and announces its bytes under `task`."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO()
            )

        def update(self, n: int = 1) -> None:
            super().update(n)
            if task and self.n != self.total:
                announce(task, self.n, self.total)

    return Bar
