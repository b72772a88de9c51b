"""The long-lived objects behind one namespace in one process."""

import os
import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from accord.consolidator.runner import Runner
from accord.consolidator.version import VERSION
from accord.memory.log import Log
from accord.settings import Settings

if TYPE_CHECKING:
    from accord.consolidator.matching import PairJudge
    from accord.consolidator.passes import ConsolidationPass
    from accord.projections.models.encoder import Encoder, Encoders
    from accord.projections.read_model import ReadModel


@dataclass(frozen=True)
class Configuration:
    """The settings, and any models that the caller supplies in place of Accord's own."""

    settings: Settings = field(default_factory=Settings)
    encoder: "Encoder | None" = None
    judge: "PairJudge | None" = None

    @property
    def judge_version(self) -> str:
        return self.judge.version if self.judge else VERSION

    @property
    def encoders(self) -> "Encoders":
        from accord.projections.models.encoder import Encoders

        return Encoders(self.encoder, self.settings.embedding_model)


class Services:
    """Each is imported and made on first use, so a process that only observes pays for none."""

    def __init__(self, log: Log, configuration: Configuration) -> None:
        self.pid = os.getpid()
        self.runner = Runner(log, self._consolidation_pass)
        self._log, self._configuration = log, configuration
        self._lock = threading.Lock()
        self._read_model: ReadModel | None = None
        self._pass: ConsolidationPass | None = None

    def read_model(self) -> "ReadModel":
        with self._lock:
            if self._read_model is None:
                from accord.projections.read_model import ReadModel

                configuration = self._configuration
                self._read_model = ReadModel(
                    self._log, configuration.encoders, configuration.settings.index_bytes
                )
            return self._read_model

    def refresh(self, *, unload: bool = False) -> None:
        """After an erasure, a rebuild or a change of model, drop what the process should no longer hold."""
        if (model := self._read_model) and model.is_loaded:
            (model.unload if unload else model.catch_up)()

    def _consolidation_pass(self) -> "ConsolidationPass":
        # The runner calls this from one thread at a time.
        if self._pass is None:
            from accord.consolidator.judge import Judge
            from accord.consolidator.passes import ConsolidationPass

            self._pass = ConsolidationPass(self.read_model(), self._configuration.judge or Judge())
        return self._pass
