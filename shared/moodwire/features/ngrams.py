"""Hashed words and word pairs, shared by the n-gram model and the feedback head."""

import numpy as np
from scipy.sparse import csr_array

from moodwire.features.tokens import WORD, Tokens

BUCKETS = 1 << 18
_LONG_TEXT = 160  # n-grams; past this they are averaged, or length alone would swell the logits
_MIXER = np.uint32(0x9E3779B1)


def hashed_ngrams(tokens: Tokens) -> csr_array:
    """A row a text, of length about one. Each word adds itself and the pair that it starts."""
    words, offsets = tokens.present(WORD)
    counts = offsets[1:] - offsets[:-1]
    following = np.zeros_like(words)
    following[:-1] = words[1:]
    following[offsets[1:][counts > 0] - 1] = 0  # a text's last word pairs with its end
    buckets = np.empty(2 * len(words), np.int32)
    buckets[0::2] = words % BUCKETS
    buckets[1::2] = ((words * _MIXER + following) * _MIXER) >> 14
    ngrams = np.maximum(2 * counts, 1).astype(np.float32)
    values = np.repeat(np.sqrt(np.minimum(ngrams, _LONG_TEXT)) / ngrams, 2 * counts)
    return csr_array((values, buckets, (2 * offsets).astype(np.int32)), shape=(len(tokens), BUCKETS))
