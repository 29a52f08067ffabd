"""Labelled texts as the head sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from moodwire.arrays import Floats, Ints
from moodwire.models.head import dense_features
from moodwire.models.interface import Model, encode_texts
from moodwire.models.ngrams import BUCKETS
from moodwire.posts.post import Post

# At unit length, one word of a tweet would need hundreds of labels to be learnt.
NGRAM_GAIN = 3.0


@dataclass
class Lessons:
    rows: csr_array  # the n-gram buckets, then the dense features
    frozen: Floats
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, part: slice | Ints) -> "Lessons":
        return Lessons(self.rows[part], self.frozen[part], self.labels[part])


def prepare(model: Model, posts: Sequence[Post], labels: Sequence[int]) -> Lessons:
    evidence = model.read(encode_texts(model, [post.text for post in posts], [post.topic for post in posts]))
    ngrams = evidence.ngrams.for_scipy(BUCKETS)
    ngrams.sum_duplicates()
    rows = hstack([ngrams * np.float32(NGRAM_GAIN), csr_array(dense_features(evidence))], format="csr")
    return Lessons(rows, evidence.logits, np.array(labels, np.int64))
