"""Training examples, and their encoding by the very featurizer that serves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Bools, Floats, Ints, offsets_of
from moodwire.models.bilstm.model import has_target
from moodwire.models.interface import Encoder, encode_texts
from moodwire.models.ngrams import BUCKETS, hashed_ngrams
from moodwire.posts.batches import batched
from moodwire.posts.labels import CLASSES


class Example(NamedTuple):
    text: str
    topic: str | None
    target: Floats  # a probability for each class
    weight: float = 1.0
    chance: float = 1.0  # of being drawn in an epoch


def smoothed(label: int, doubt: float = 0.06) -> Floats:
    target = np.full(len(CLASSES), doubt / len(CLASSES), np.float32)
    target[label] += 1 - doubt
    return target


def balanced(rows: Sequence[tuple[str, str | None, int]], doubt: float = 0.06, weight: float = 1.0) -> list[Example]:
    """Examples from (text, topic, label), weighted so that each class counts the same."""
    counts = Counter(label for _, _, label in rows)
    share = weight * len(rows) / max(len(counts), 1)
    return [Example(text, topic, smoothed(label, doubt), share / counts[label]) for text, topic, label in rows]


@dataclass
class Encoded:
    marked: Ints
    starts: Ints
    lengths: Ints
    ngrams: csr_array
    targeted: Bools
    targets: Floats
    weights: Floats
    chances: Floats

    def __len__(self) -> int:
        return len(self.lengths)


def encode(examples: Iterable[Example], encoder: Encoder) -> Encoded:
    """Examples with no token to read are left out."""
    examples = list(examples)
    parts = [
        encode_texts(encoder, [example.text for example in batch], [example.topic for example in batch])
        for batch in batched(examples)
    ]
    marked, lengths, word_hashes, word_counts = (
        np.concatenate([part[name] for part in parts]) for name in ("marked", "lengths", "word_hashes", "word_counts")
    )
    offsets, kept = offsets_of(lengths), np.flatnonzero(lengths)
    return Encoded(
        marked,
        offsets[kept],
        lengths[kept],
        hashed_ngrams(word_hashes, offsets_of(word_counts)).for_scipy(BUCKETS)[kept],
        has_target(marked, offsets)[kept],
        np.array([example.target for example in examples], np.float32)[kept],
        np.array([example.weight for example in examples], np.float32)[kept],
        np.array([example.chance for example in examples], np.float32)[kept],
    )
