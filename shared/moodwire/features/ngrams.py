"""Hashed words and word pairs, shared by the n-gram model and the feedback head."""

from typing import Any

import numpy as np

from moodwire.features.tokens import COLUMNS, WORD, Tokens
from moodwire.kernels import Kernel
from moodwire.sparse import Rows

BUCKETS = 1 << 18
_LONG_TEXT = 160  # n-grams; past this they are averaged, or length alone would swell the logits
_MIXER, _32_BITS = 0x9E3779B1 - 2**32, 2**32 - 1  # negative, so that a product stays below 2**63


def hashed_ngrams(tokens: Tokens) -> Rows:
    """A row a text, of length about one. Each word adds itself and the pair that it starts."""
    room = 2 * len(tokens.table)
    values, buckets, offsets = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(tokens) + 1, np.int64)
    size = _hash(room // 4, tokens.table.ravel(), tokens.offsets, values, buckets, offsets)
    return Rows(values[:size], buckets[:size], offsets)


@Kernel
def _hash(table: Any, token_offsets: Any, values: Any, buckets: Any, offsets: Any) -> int:
    size = 0
    for text in range(len(offsets) - 1):
        word, end = 0, token_offsets[text + 1]
        for row in range(token_offsets[text], end + 1):
            following = table[row * COLUMNS + WORD] if row < end else 0  # the last word pairs with the text's end
            if following or row == end:
                if word:
                    buckets[size] = word % BUCKETS
                    buckets[size + 1] = (((word * _MIXER + following) & _32_BITS) * _MIXER & _32_BITS) >> 14
                    size += 2
                word = following
        count = size - offsets[text]
        value = min(count, _LONG_TEXT) ** 0.5 / max(count, 1)
        for at in range(offsets[text], size):
            values[at] = value
        offsets[text + 1] = size
    return size
