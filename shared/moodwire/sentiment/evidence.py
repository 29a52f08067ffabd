"""What the frozen model makes of a batch."""

from dataclasses import dataclass

import numpy as np

from moodwire.arrays import Floats, ragged_indices
from moodwire.features.featurizer import Features
from moodwire.features.ngrams import hashed_ngrams
from moodwire.features.tokens import PIECE
from moodwire.sentiment.model import Model
from moodwire.sparse import Rows


@dataclass
class Evidence:
    """A row a reading."""

    logits: Floats
    states: Floats
    vectors: Floats
    ngrams: Rows


def gather_evidence(model: Model, features: Features) -> Evidence:
    tokens, posts, fusion = features.tokens, features.reading_posts, model.fusion
    pieces, offsets, ngrams, vectors = tokens.table[:, PIECE], tokens.offsets, hashed_ngrams(tokens), features.vectors
    if len(posts) > len(tokens):
        rows, offsets = ragged_indices(offsets, posts)
        pieces, ngrams, vectors = pieces[rows], ngrams.take(posts), vectors[posts]
    logits, states = model.network(pieces, features.flags, offsets)

    flags_before = features.flags.nonzero()[0].searchsorted(offsets)
    targeted = (flags_before[1:] > flags_before[:-1]).astype(np.intp)
    mix = fusion.mix[targeted]
    fused = mix[:, :1] * logits + mix[:, 1:] * ngrams.times(fusion.ngram_weights) + fusion.bias[targeted]
    return Evidence(fused, states, vectors, ngrams)
