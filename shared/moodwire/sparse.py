"""Sparse rows for the scoring path. Scipy's take longer to import, and to make, than a post takes to score."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from moodwire.arrays import Floats, Ints, ragged_indices
from moodwire.kernels import Kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Rows(NamedTuple):
    values: Floats
    columns: Ints
    offsets: Ints

    def times(self, matrix: Floats) -> Floats:
        """An entry whose value is zero is passed over, whatever its column."""
        width = matrix.shape[1]
        product = np.zeros((len(self.offsets) - 1, width), np.float32)
        _multiply(len(self.values) * width // 16, *self, matrix.ravel(), width, product.ravel())
        return product

    def take(self, rows: Ints) -> "Rows":
        places, offsets = ragged_indices(self.offsets, rows)
        return Rows(self.values[places], self.columns[places], offsets)

    def for_scipy(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        return csr_array(tuple(self), shape=(len(self.offsets) - 1, width))


@Kernel
def _multiply(values: Any, columns: Any, offsets: Any, matrix: Any, width: int, product: Any) -> int:
    for row in range(len(offsets) - 1):
        total = product[row * width : (row + 1) * width]
        for at in range(offsets[row], offsets[row + 1]):
            value = values[at]
            if value:
                term = matrix[columns[at] * width : (columns[at] + 1) * width]
                for column in range(width):
                    total[column] += value * term[column]
    return 0
