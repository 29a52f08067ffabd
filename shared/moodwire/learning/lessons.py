"""Labelled texts as the head sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from moodwire.arrays import Floats, Ints
from moodwire.features.featurizer import Featurizer
from moodwire.features.ngrams import BUCKETS
from moodwire.posts.post import Post
from moodwire.sentiment.evidence import gather_evidence
from moodwire.sentiment.head import dense_features
from moodwire.sentiment.model import Model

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
    evidence = gather_evidence(model, Featurizer(model.lexicon)(posts))
    ngrams = evidence.ngrams.for_scipy(BUCKETS)
    ngrams.sum_duplicates()
    rows = hstack([ngrams * np.float32(NGRAM_GAIN), csr_array(dense_features(evidence))], format="csr")
    return Lessons(rows, evidence.logits, np.array(labels, np.int64))
