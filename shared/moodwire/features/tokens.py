"""A batch of texts as one integer table, with a row for each subword."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moodwire.arrays import Ints, offsets_of

# The columns. Hashes stand on the first subword of what they name, and are 0 elsewhere.
PIECE: Final = 0  # the subword's id
WORD: Final = 1  # hash of the word
UNIT: Final = 2  # hash of the key of the unit, such as a whole hashtag
TERM: Final = 3  # hash of the lemma, unless it is a stop word
VECTOR: Final = 4  # one more than the lemma's row in the Word2vec table
EVIDENCE: Final = 5  # what the word says of the post's language: one of the four below
COLUMNS: Final = 6

UNREADABLE, ANY_LANGUAGE, COMMON_WORD, RARE_WORD = range(4)


@dataclass
class Tokens:
    table: NDArray[np.uint32]
    lengths: Ints

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.lengths)

    @cached_property
    def owners(self) -> Ints:
        """For each row, the index of its text."""
        return np.arange(len(self.lengths)).repeat(self.lengths)

    def evidence_counts(self) -> Ints:
        """For each text, how many of its rows hold each kind of EVIDENCE."""
        cells = self.owners * 4 + self.table[:, EVIDENCE]
        return np.bincount(cells, minlength=4 * len(self)).reshape(-1, 4)
