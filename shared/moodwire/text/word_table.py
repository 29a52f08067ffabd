"""A read-only hash table from words to a few integers, which kernels can search."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moodwire.arrays import offsets_of

LONGEST_WORD = 40
WIDTH = 4  # an entry is its key, then three values
_BASE, _KEY_MASK = 30011, 2**48 - 1
_BUCKET_SHIFT = 15  # of a 32-bit hash

Codes = NDArray[np.int32]
Table = tuple[Any, Any]  # where each bucket starts, and the entries


def code_points(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.int32)


def extend(key: Any, code: Any) -> Any:
    """The key of a word with one more character. That of the empty word is 0."""
    return ((key ^ (key >> 21)) * _BASE + code) & _KEY_MASK


def short_hash(key: Any) -> Any:
    """Thirty-two well-mixed bits, never all zero."""
    return ((((key ^ (key >> 17) ^ (key >> 31)) & 0x7FFFFFFF) * 0x9E3779B1) >> 16) % 0xFFFFFFFF + 1


def key_of(codes: Any, start: int, end: int) -> int:
    key = 0
    for at in range(start, end):
        key = extend(key, codes[at])
    return key


def find(table: Table, key: int) -> int:
    """Where the key's values start among the entries, or 0."""
    starts, entries = table
    bucket = short_hash(key) >> _BUCKET_SHIFT
    for at in range(starts[bucket], starts[bucket + 1]):
        if entries[at * WIDTH] == key:
            return at * WIDTH + 1
    return 0


def word_hash(word: str) -> int:
    return int(short_hash(key_of(list(map(ord, word)), 0, len(word))))


def keys_of(words: Sequence[str]) -> NDArray[np.int64]:
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    codes, starts = code_points("".join(words)), lengths.cumsum() - lengths
    keys, unfinished = np.zeros(len(words), np.int64), np.arange(len(words))
    for place in range(lengths.max(initial=0)):
        unfinished = unfinished[lengths[unfinished] > place]
        keys[unfinished] = extend(keys[unfinished], codes[starts[unfinished] + place])
    return keys


def build_table(keys: NDArray[np.int64], *values: Any) -> Table:
    buckets = short_hash(keys) >> _BUCKET_SHIFT
    order = np.argsort(buckets, kind="stable")
    starts = offsets_of(np.bincount(buckets, minlength=2 ** (32 - _BUCKET_SHIFT))).astype(np.int32)
    return starts, np.stack([keys, *(np.asarray(column, np.int64) for column in values)], 1)[order].ravel()
