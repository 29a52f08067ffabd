"""Online LSI over the stream's TF-IDF: which terms the stream uses together."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix, csr_array, vstack

from moodwire.arrays import Floats, Ints, dequantise, quantise
from moodwire.packing import pack, unpack
from moodwire.topics.term_space import SLOTS, TermSpace

FORMAT_VERSION = 1
DIMENSIONS = 100
_DECAY = 0.8
_SEED = 0
_FIRST_UPDATE = 200
_LONGEST_WAIT = 8_000  # posts; an update costs the same for few as for many


class OnlineLsi:
    def __init__(self) -> None:
        self._projection = _decomposed(None)
        self._waiting: list[csr_array] = []
        self.posts = 0  # that the basis has been learnt from
        self.update_seconds: list[float] = []

    @property
    def basis(self) -> Floats | None:
        """A row a slot, with orthonormal columns. None until the first update."""
        basis: Floats | None = self._projection.u
        return basis

    def term_vectors(self) -> Floats | None:
        """A row a slot. The product of two rows says how often their terms meet."""
        return None if self.basis is None else self.basis * self._projection.s.astype(np.float32)

    def observe(self, rows: csr_array) -> None:
        self._waiting.append(rows)
        waiting = sum(block.shape[0] for block in self._waiting)
        if waiting >= min(max(self.posts, _FIRST_UPDATE), _LONGEST_WAIT):
            started = time.perf_counter()
            self._projection.merge(_decomposed(csc_matrix(vstack(self._waiting).T)), decay=_DECAY)
            self._projection.u = np.ascontiguousarray(self._projection.u, np.float32)  # rows are read
            self._waiting, self.posts = [], self.posts + waiting
            self.update_seconds.append(time.perf_counter() - started)

    def forget(self, slots: Ints) -> None:
        """These slots now stand for other terms."""
        for block in self._waiting:
            block.data[np.isin(block.indices, slots)] = 0
        if self.basis is not None:
            self.basis[slots] = 0

    def to_bytes(self, space: TermSpace) -> bytes:
        """It holds no word. It is large, and worth saving only when `posts` has moved."""
        arrays: dict[str, NDArray[np.generic]] = {"tenants": space.tenants}
        if self.basis is not None:
            values, scales = quantise(self.basis)
            arrays |= {"values": values, "scales": scales, "singular_values": self._projection.s}
        return pack(FORMAT_VERSION, {"posts": self.posts}, arrays)

    @classmethod
    def from_bytes(cls, content: bytes, space: TermSpace) -> "OnlineLsi":
        """`space` may be of a later moment."""
        header, arrays = unpack(FORMAT_VERSION, content)
        lsi = cls()
        lsi.posts = header["posts"]
        if "values" in arrays:
            lsi._projection.u = dequantise(arrays["values"], arrays["scales"])
            lsi._projection.s = arrays["singular_values"]
            lsi.forget(np.flatnonzero(arrays["tenants"] != space.tenants))
        return lsi


def _decomposed(posts: csc_matrix | None) -> Any:
    """The part of gensim's `LsiModel` that does the work. The model itself drops its seed on sparse input."""
    from gensim.models.lsimodel import Projection  # slow to import, and only a learner needs it

    return Projection(SLOTS, DIMENSIONS, posts, power_iters=1, extra_dims=16, dtype=np.float32, random_seed=_SEED)
