"""Texts as the head sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from moodwire.arrays import Bools, Floats, Ints
from moodwire.models.head import dense_features, text_key
from moodwire.models.interface import Model, encode_texts
from moodwire.models.ngrams import BUCKETS

_TEXTS_A_BATCH = 1_000


@dataclass
class Weights:
    ngrams: Floats  # [bucket, class]
    dense: Floats  # [feature, class]

    def __add__(self, other: "Weights") -> "Weights":
        return Weights(self.ngrams + other.ngrams, self.dense + other.dense)


@dataclass
class Examples:
    """A row a text."""

    keys: Ints
    ngrams: csr_array
    dense: Floats
    logits: Floats

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: Ints | Bools) -> "Examples":
        return Examples(self.keys[rows], self.ngrams[rows], self.dense[rows], self.logits[rows])

    @property
    def verdicts(self) -> Ints:
        classes: Ints = self.logits.argmax(1)
        return classes

    def under(self, weights: Weights) -> "Examples":
        """With what these weights add to the logits."""
        return replace(self, logits=self.logits + self.ngrams @ weights.ngrams + self.dense @ weights.dense)

    def zero_weights(self) -> Weights:
        classes = self.logits.shape[1]
        return Weights(np.zeros((BUCKETS, classes), np.float32), np.zeros((self.dense.shape[1], classes), np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(
            np.concatenate([part.keys for part in parts]),
            vstack([part.ngrams for part in parts], format="csr"),
            np.concatenate([part.dense for part in parts]),
            np.concatenate([part.logits for part in parts]),
        )


def read_examples(model: Model, texts: Sequence[str], targets: Sequence[str | None]) -> Examples:
    """With the frozen model's logits."""
    batches = [slice(start, start + _TEXTS_A_BATCH) for start in range(0, max(len(texts), 1), _TEXTS_A_BATCH)]
    return Examples.joined([_read_batch(model, texts[batch], targets[batch]) for batch in batches])


def _read_batch(model: Model, texts: Sequence[str], targets: Sequence[str | None]) -> Examples:
    evidence = model.read(encode_texts(model, texts, targets))
    ngrams = evidence.ngrams.for_scipy(BUCKETS)
    ngrams.sum_duplicates()
    keys = np.fromiter(map(text_key, texts, targets), np.int64)
    return Examples(keys, ngrams, dense_features(evidence), evidence.logits)
