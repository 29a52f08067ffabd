"""Training examples, and their encoding by the very code that serves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from moodwire.arrays import Bools, Floats, Ints, offsets_of
from moodwire.models.bilstm.model import has_target
from moodwire.models.interface import Encoder, encode_texts
from moodwire.models.ngrams import BUCKETS, hashed_ngrams
from moodwire.posts.batches import batched
from moodwire.posts.labels import CLASSES, EMOTIONS

_UNKNOWN_EMOTION = np.zeros(len(EMOTIONS) + 1, np.float32)


class Example(NamedTuple):
    text: str
    topic: str | None
    target: Floats  # a probability for each class
    weight: float = 1.0
    chance: float = 1.0  # of being drawn in an epoch
    emotion: Floats = _UNKNOWN_EMOTION  # a probability for each, and for none


def smoothed(label: int, doubt: float = 0.06, classes: int = len(CLASSES)) -> Floats:
    target = np.full(classes, doubt / classes, np.float32)
    target[label] += 1 - doubt
    return target


def balanced(rows: Sequence[tuple[str, str | None, int]], doubt: float = 0.06, weight: float = 1.0) -> list[Example]:
    """Examples from (text, topic, label), weighted so that each class counts the same."""
    counts = Counter(label for _, _, label in rows)
    share = weight * len(rows) / max(len(counts), 1)
    return [Example(text, topic, smoothed(label, doubt), share / counts[label]) for text, topic, label in rows]


@dataclass
class Encoded:
    """Examples as arrays, with a row for each, but for `marked`: their subwords, end to end."""

    marked: Ints
    lengths: Ints
    ngrams: csr_array
    targeted: Bools
    targets: Floats
    emotions: Floats
    weights: Floats
    chances: Floats

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def starts(self) -> Ints:
        return offsets_of(self.lengths)[:-1]

    @classmethod
    def joined(cls, parts: Sequence["Encoded"]) -> "Encoded":
        names = [field.name for field in fields(cls) if field.name != "ngrams"]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(ngrams=vstack([part.ngrams for part in parts], format="csr"), **arrays)


def encode(examples: Iterable[Example], encoder: Encoder) -> Encoded:
    """Examples with no subword to read are left out."""
    return Encoded.joined([_encode_batch(batch, encoder) for batch in batched(examples)])


def _encode_batch(examples: Sequence[Example], encoder: Encoder) -> Encoded:
    inputs = encode_texts(encoder, [example.text for example in examples], [example.topic for example in examples])
    marked, lengths = inputs["marked"], inputs["lengths"]
    ngrams = hashed_ngrams(inputs["word_hashes"], offsets_of(inputs["word_counts"]))
    ngrams = ngrams._replace(offsets=ngrams.offsets.astype(np.int32))  # or SciPy widens the columns too
    kept = np.flatnonzero(lengths)
    return Encoded(
        marked=marked,
        lengths=lengths[kept],
        ngrams=ngrams.for_scipy(BUCKETS)[kept],
        targeted=has_target(marked, offsets_of(lengths))[kept],
        targets=np.array([example.target for example in examples], np.float32)[kept],
        emotions=np.array([example.emotion for example in examples], np.float32)[kept],
        weights=np.array([example.weight for example in examples], np.float32)[kept],
        chances=np.array([example.chance for example in examples], np.float32)[kept],
    )
