"""Stand-ins for the notes' vectors, since embedding a million texts takes an hour on two cores.

A stand-in is the model's vector for the sentence without its names, plus those for the names, plus noise.
"""

import pickle
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from accord.projections.models.encoder import DEFAULT_MODEL, load_encoder
from accord.projections.models.network import Floats, unit
from scripts.benchmarks.speed.notes import Note, stream

_NAMES, _NOISE = 0.6, 0.2


class StandIns:
    def __init__(self, file: Path) -> None:
        """`file` keeps the model's vectors between runs."""
        self._file = file
        self._known: dict[str, Floats] = pickle.loads(file.read_bytes()) if file.exists() else {}
        self._rng = np.random.default_rng(0)

    def of(self, notes: Sequence[Note]) -> Floats:
        self._embed({part for note in notes for part in (note.frame, *note.names)})
        frames = np.stack([self._known[note.frame] for note in notes])
        names = unit(np.stack([sum(self._known[name] for name in note.names) for note in notes]))
        noise = unit(self._rng.standard_normal(frames.shape, np.float32))
        return unit(frames + _NAMES * names + _NOISE * noise)

    def likeness(self) -> float:
        """The mean cosine of a stand-in with its note's real vector."""
        sample = list(islice(stream(), 200))
        self._embed({note.text for note in sample})
        return float((self.of(sample) * [self._known[note.text] for note in sample]).sum(axis=1).mean())

    def _embed(self, texts: set[str]) -> None:
        if new := sorted(texts - self._known.keys()):
            matrices = load_encoder(DEFAULT_MODEL).encode(new)
            self._known |= {text: matrix[0] for text, matrix in zip(new, matrices, strict=True)}
            self._file.write_bytes(pickle.dumps(self._known))
