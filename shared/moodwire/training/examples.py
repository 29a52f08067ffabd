"""Training examples, and their encoding by the very featurizer that serves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from moodwire.arrays import Bools, Floats, Ints, offsets_of
from moodwire.features.featurizer import Featurizer
from moodwire.features.lexicon import Lexicon
from moodwire.features.ngrams import BUCKETS, hashed_ngrams
from moodwire.features.tokens import PIECE
from moodwire.posts.batches import batched
from moodwire.posts.post import Post
from moodwire.sentiment.labels import CLASSES
from moodwire.sentiment.network import mark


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


def encode(examples: Iterable[Example], lexicon: Lexicon) -> Encoded:
    """Examples with no token to read are left out."""
    examples, featurizer = list(examples), Featurizer(lexicon)
    posts = (Post(example.text, topic=example.topic) for example in examples)
    parts: list[Any] = [
        (f.tokens.table[:, PIECE].copy(), f.flags, f.tokens.lengths, hashed_ngrams(f.tokens).for_scipy(BUCKETS))
        for f in map(featurizer, batched(posts))
    ]
    pieces, flags, lengths = (np.concatenate([part[column] for part in parts]) for column in range(3))
    offsets, kept = offsets_of(lengths), np.flatnonzero(lengths)
    return Encoded(
        mark(pieces, flags),
        offsets[kept],
        lengths[kept],
        vstack([part[3] for part in parts], format="csr")[kept],
        np.logical_or.reduceat(flags, offsets[kept]),
        np.array([example.target for example in examples], np.float32)[kept],
        np.array([example.weight for example in examples], np.float32)[kept],
        np.array([example.chance for example in examples], np.float32)[kept],
    )
