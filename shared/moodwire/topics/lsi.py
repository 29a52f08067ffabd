"""Online LSI over the stream's TF-IDF: the space in which kindred topics lie close."""

import time

import numpy as np
from scipy.sparse import csc_matrix, csr_array, vstack

from moodwire.arrays import Floats, Ints
from moodwire.topics.term_space import SLOTS

DIMENSIONS = 48
_FIRST_UPDATE = 200
_LONGEST_WAIT = 8_000  # posts; an update costs the same for few as for many


class OnlineLsi:
    def __init__(self) -> None:
        from gensim.models import LsiModel  # slow to import, and only a learner needs it

        self._model = LsiModel(
            num_topics=DIMENSIONS,
            id2word={SLOTS - 1: ""},
            decay=0.8,
            power_iters=1,
            extra_samples=16,
            dtype=np.float32,
            random_seed=0,
        )
        self._waiting: list[csr_array] = []
        self._seen = 0
        self.update_seconds: list[float] = []

    def observe(self, rows: csr_array) -> None:
        self._waiting.append(rows)
        waiting = sum(block.shape[0] for block in self._waiting)
        if waiting >= min(max(self._seen, _FIRST_UPDATE), _LONGEST_WAIT):
            started = time.perf_counter()
            self._model.add_documents(csc_matrix(vstack(self._waiting).T))
            self._waiting, self._seen = [], self._seen + waiting
            self.update_seconds.append(time.perf_counter() - started)

    def forget(self, slots: Ints) -> None:
        """These slots now stand for other terms."""
        for block in self._waiting:
            block.data[np.isin(block.indices, slots)] = 0
        if self._model.projection.u is not None:
            self._model.projection.u[slots] = 0

    def project(self, rows: csr_array) -> Floats:
        basis = self._model.projection.u
        return np.zeros((rows.shape[0], 1), np.float32) if basis is None else np.asarray(rows @ basis, np.float32)
