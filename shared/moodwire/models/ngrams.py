"""Hashed words and word pairs, shared by the n-gram model and the feedback head."""

from typing import Any

import numpy as np

from moodwire.arrays import Ints
from moodwire.kernels import Kernel
from moodwire.sparse import Rows

BUCKETS = 1 << 18
_LONG_TEXT = 160  # n-grams; past this they are averaged, or length alone would swell the logits
_MIXER, _32_BITS = 0x9E3779B1 - 2**32, 2**32 - 1  # negative, so that a product stays below 2**63


def hashed_ngrams(word_hashes: Ints, word_offsets: Ints) -> Rows:
    """A row a text, of length about one. Each word adds itself and the pair that it starts."""
    values = np.empty(2 * len(word_hashes), np.float32)
    buckets = np.empty(2 * len(word_hashes), np.int32)
    _hash(len(word_hashes) // 2, word_hashes, word_offsets, values, buckets)
    return Rows(values, buckets, 2 * word_offsets)


@Kernel
def _hash(words: Any, offsets: Any, values: Any, buckets: Any) -> int:
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        count = 2 * (end - start)
        value = min(count, _LONG_TEXT) ** 0.5 / max(count, 1)
        for at in range(start, end):
            following = words[at + 1] if at + 1 < end else 0  # the last word pairs with the text's end
            buckets[2 * at] = words[at] % BUCKETS
            buckets[2 * at + 1] = (((words[at] * _MIXER + following) & _32_BITS) * _MIXER & _32_BITS) >> 14
            values[2 * at] = values[2 * at + 1] = value
    return 0
