"""Array types, and the few operations on ragged rows that several stages need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def offsets_of(lengths: Ints | Bools) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def ragged_indices(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Where the items of these rows lie in their flat array, and the rows' own offsets."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    new_offsets = offsets_of(lengths)
    return np.arange(new_offsets[-1]) + np.repeat(starts - new_offsets[:-1], lengths), new_offsets


def unit_rows(matrix: Floats) -> Floats:
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    scaled: Floats = matrix / np.maximum(norms, 1e-9)[:, None]
    return scaled


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    probabilities: Floats = weights / weights.sum(-1, keepdims=True)
    return probabilities


def quantise(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Eight-bit values and a scale for each row."""
    scales = (np.maximum(np.abs(matrix).max(1, keepdims=True), 1e-9) / 127).astype(np.float32)
    return np.ascontiguousarray(np.round(matrix / scales), np.int8), scales


def dequantise(values: NDArray[np.int8], scales: Floats) -> Floats:
    return values.astype(np.float32) * scales
