"""Everything that Accord takes from the environment."""

import logging
import os
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from platformdirs import user_cache_path, user_data_path

from accord.memory.errors import InvalidInput

Signal = Literal[
    "meaning", "words", "context", "agent", "time", "substance", "recency", "confidence", "graph"
]
"""What ranking goes by. Any can be switched off, to measure what it adds."""
SIGNALS: tuple[Signal, ...] = get_args(Signal)

VARIABLES = (
    "ACCORD_AGENT",
    "ACCORD_CACHE",
    "ACCORD_DB",
    "ACCORD_EMBEDDING_MODEL",
    "ACCORD_INDEX_MB",
    "ACCORD_LLM_BUDGET",
    "ACCORD_LLM_KEY",
    "ACCORD_LLM_MODEL",
    "ACCORD_LLM_URL",
    "ACCORD_NAMESPACE",
    "ACCORD_RECALL_WITHOUT",
    "ACCORD_TOKEN",
)
_FOR_DEVELOPERS = ("ACCORD_TEST_", "ACCORD_BENCH_")


class Settings:
    """The environment as it was when this was made.

    A value is checked when it is used, so that a bad one cannot stop a call that does not need it.
    """

    def __init__(self) -> None:
        self._values = {name: os.environ[name] for name in os.environ if name.startswith(("ACCORD_", "OMP_"))}
        self.token = self._values.get("ACCORD_TOKEN")
        self.embedding_model = self._values.get("ACCORD_EMBEDDING_MODEL") or None
        for name in self._values.keys() - VARIABLES:
            if name.startswith("ACCORD_") and not name.startswith(_FOR_DEVELOPERS):
                _warn_once(name)

    @property
    def db(self) -> str:
        named = self._values.get("ACCORD_DB")
        return named or str(user_data_path("accord", appauthor=False, ensure_exists=True) / "accord.db")

    @property
    def cache(self) -> Path:
        """The folder for prepared models."""
        return Path(self._values.get("ACCORD_CACHE") or user_cache_path("accord")).expanduser()

    @property
    def threads(self) -> int:
        """How many threads a model may use, or 0 for one on each core."""
        return int(self._values.get("OMP_NUM_THREADS", "").partition(",")[0] or 0)

    @property
    def index_bytes(self) -> float:
        """The memory budget of all the read models in a process."""
        value = self._values.get("ACCORD_INDEX_MB") or "1024"
        if not value.replace(".", "", 1).isdecimal():
            raise InvalidInput(f"ACCORD_INDEX_MB is {value!r}; set it to a number of megabytes, such as 512")
        return float(value) * 2**20

    @property
    def signals(self) -> frozenset[Signal]:
        without = self._values.get("ACCORD_RECALL_WITHOUT", "").replace(",", " ").split()
        if unknown := [name for name in without if name not in SIGNALS]:
            raise InvalidInput(
                f"ACCORD_RECALL_WITHOUT names {unknown[0]!r}. Choose from {', '.join(SIGNALS)}."
            )
        return frozenset(signal for signal in SIGNALS if signal not in without)

    @property
    def llm(self) -> tuple[str, str, str | None] | None:
        """The URL, the model and the key of the optional LLM."""
        url, model, key = (self._values.get(f"ACCORD_LLM_{part}") for part in ("URL", "MODEL", "KEY"))
        if not url:
            return None
        if not url.startswith(("http://", "https://")):
            raise InvalidInput(
                "ACCORD_LLM_URL is not an HTTP URL. Give one such as http://localhost:8080/v1."
            )
        if not model:
            raise InvalidInput(
                "ACCORD_LLM_URL is set but ACCORD_LLM_MODEL is not. Name the endpoint's model."
            )
        return url.rstrip("/"), model, key

    @property
    def llm_budget(self) -> int:
        """How many calls to the LLM one pass may make."""
        value = self._values.get("ACCORD_LLM_BUDGET") or "50"
        if not value.isdecimal():
            raise InvalidInput(f"ACCORD_LLM_BUDGET is {value!r}. Give a whole number of calls for each pass.")
        return int(value)


@cache
def _warn_once(name: str) -> None:
    # Not an error, since Kubernetes sets such variables for a service called accord.
    (nearest,) = get_close_matches(name.upper(), VARIABLES, n=1, cutoff=0)
    logging.getLogger("accord").warning("%s is not a setting and is ignored; did you mean %s?", name, nearest)
