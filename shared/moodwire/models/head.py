"""The weights that feedback has taught, as the scorer applies them."""

from dataclasses import asdict, dataclass

import numpy as np

from moodwire.arrays import Floats, softmax
from moodwire.models.interface import Evidence
from moodwire.models.ngrams import BUCKETS
from moodwire.packing import pack, unpack

FORMAT_VERSION = 1


def dense_features(evidence: Evidence) -> Floats:
    """The frozen verdict (squashed, so that no logit is unbounded), the state, the vector and a bias."""
    ones = np.ones((len(evidence.logits), 1), np.float32)
    states = evidence.states / np.float32(np.sqrt(evidence.states.shape[1]))
    return np.concatenate([softmax(evidence.logits), states, evidence.vectors, ones], 1, dtype=np.float32)


@dataclass(frozen=True)
class Progress:
    seen: int = 0
    learnt: int = 0  # the rest were held back
    head_right: int = 0  # of those seen, each predicted just before it was learnt
    frozen_right: int = 0
    held_back: bool = False  # whether the latest labels were


@dataclass(frozen=True)
class Head:
    ngram_weights: Floats  # [bucket, class]
    dense_weights: Floats  # [feature, class]
    progress: Progress

    def logits(self, evidence: Evidence) -> Floats:
        shift = evidence.ngrams.times(self.ngram_weights) + dense_features(evidence) @ self.dense_weights
        adjusted: Floats = evidence.logits + shift
        return adjusted

    def to_bytes(self) -> bytes:
        buckets = np.flatnonzero(self.ngram_weights.any(1)).astype(np.int32)
        arrays = {"buckets": buckets, "ngrams": self.ngram_weights[buckets], "dense": self.dense_weights}
        return pack(FORMAT_VERSION, asdict(self.progress), arrays)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Head":
        progress, arrays = unpack(FORMAT_VERSION, content)
        ngram_weights = np.zeros((BUCKETS, arrays["dense"].shape[1]), np.float32)
        ngram_weights[arrays["buckets"]] = arrays["ngrams"]
        return cls(ngram_weights, arrays["dense"], Progress(**progress))
