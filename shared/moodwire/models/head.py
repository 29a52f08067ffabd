"""What labels have taught, as the scorer applies it. It holds weights and hashes, and no text."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from moodwire.arrays import Floats, Ints, softmax
from moodwire.models.card import Card, naming_the_folder
from moodwire.models.interface import Evidence
from moodwire.models.ngrams import BUCKETS
from moodwire.packing import pack, unpack
from moodwire.watch.terms import target_key

FORMAT_VERSION = 2
HEAD_FILE = "head.bin"

# These bring the three parts of the dense features to about the same length.
_LEAST_CHANCE = 0.02
_STATE_GAIN = 7.0
_VECTOR_GAIN = 3.0


def dense_features(evidence: Evidence) -> Floats:
    """The frozen verdict, the network's state, the post's vector and, last, a bias."""
    verdicts = np.log(softmax(evidence.logits) + _LEAST_CHANCE)
    states = evidence.states * (_STATE_GAIN / evidence.states.shape[1] ** 0.5)
    ones = np.ones((len(verdicts), 1))
    return np.concatenate([verdicts, states, evidence.vectors * _VECTOR_GAIN, ones], 1, dtype=np.float32)


def text_key(text: str, target: str | None) -> int:
    """A 64-bit hash of a text and what it is judged towards."""
    question = f"{target_key(target or '')}\0{text.strip()}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(question, digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Progress:
    learnt: int = 0  # labels of every kind
    fair: int = 0  # of those, the ones given as a fair sample
    held_back: int = 0  # of those, the ones that do not look like one, and so count only as corrections
    holding_back: bool = False  # whether a long run of the latest fair labels is
    head_right: int = 0  # of the fair labels, each predicted before it was learnt
    frozen_right: int = 0

    @property
    def accuracy(self) -> float | None:
        return self.head_right / self.fair if self.fair else None

    @property
    def frozen_accuracy(self) -> float | None:
        return self.frozen_right / self.fair if self.fair else None


@dataclass(frozen=True)
class Head:
    ngram_weights: Floats  # [bucket, class]
    dense_weights: Floats  # [feature, class]
    corrections: Mapping[int, int]  # by text key: the class that a person gave that very text
    label_keys: Ints  # of the labels learnt, so that a learner that starts from this head can pass over them
    progress: Progress

    def logits(self, evidence: Evidence) -> Floats:
        shift = evidence.ngrams.times(self.ngram_weights) + dense_features(evidence) @ self.dense_weights
        adjusted: Floats = evidence.logits + shift
        return adjusted

    def correction(self, text: str, target: str | None) -> int | None:
        return self.corrections.get(text_key(text, target))

    def to_bytes(self) -> bytes:
        buckets = np.flatnonzero(self.ngram_weights.any(1)).astype(np.int32)
        arrays = {
            "buckets": buckets,
            "ngrams": self.ngram_weights[buckets],
            "dense": self.dense_weights,
            "corrected_keys": np.fromiter(self.corrections.keys(), np.int64),
            "corrected_classes": np.fromiter(self.corrections.values(), np.int8),
            "label_keys": self.label_keys,
        }
        return pack(FORMAT_VERSION, asdict(self.progress), arrays)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Head":
        progress, arrays = unpack(FORMAT_VERSION, content)
        ngram_weights = np.zeros((BUCKETS, arrays["dense"].shape[1]), np.float32)
        ngram_weights[arrays["buckets"]] = arrays["ngrams"]
        corrections = dict(zip(arrays["corrected_keys"].tolist(), arrays["corrected_classes"].tolist(), strict=True))
        return cls(ngram_weights, arrays["dense"], corrections, arrays["label_keys"], Progress(**progress))


def folder_head(card: Card) -> Head | None:
    """The head in a model's folder, if it has one."""
    path = card.folder / HEAD_FILE
    if not path.exists():
        return None
    with naming_the_folder(card.folder):
        return Head.from_bytes(path.read_bytes())
