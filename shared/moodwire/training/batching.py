"""Shuffled batches of like length, so that little compute goes to padding."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_BATCHES_SORTED_TOGETHER = 64


def length_batches(lengths: ArrayLike, size: int, rng: np.random.Generator) -> list[NDArray[np.int64]]:
    lengths = np.asarray(lengths)
    order = rng.permutation(len(lengths))
    batches = []
    for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
        block = order[start : start + size * _BATCHES_SORTED_TOGETHER]
        block = block[np.argsort(lengths[block], kind="stable")]
        batches += [block[i : i + size] for i in range(0, len(block), size)]
    return [batches[i] for i in rng.permutation(len(batches))]
