"""A batch of texts as one integer table, with a row for each word."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np
from numpy.typing import NDArray

from moodwire.arrays import Ints, offsets_of, ragged_indices
from moodwire.text.cleaning import Cleaner, Unit
from moodwire.text.word_table import Codes

# The columns.
START: Final = 0  # where the word is spelt in `lines`
UNIT: Final = 1  # on the first word of a unit, such as a whole hashtag: the hash of its key. Else 0
TERM: Final = 2  # the hash of the lemma, or 0 for a stop word
VECTOR: Final = 3  # one more than the lemma's row among the vectors
EVIDENCE: Final = 4  # what the word says of the text's language: one of the four below
COLUMNS: Final = 5

UNREADABLE, ANY_LANGUAGE, COMMON_WORD, RARE_WORD = range(4)
_KINDS_OF_EVIDENCE = 4


@dataclass
class Words:
    table: NDArray[np.uint32]
    lengths: Ints  # words a text
    lines: Codes  # what the scanner wrote
    line_starts: Ints  # of each text
    line_ends: Ints
    cleaner: Cleaner

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.lengths)

    @cached_property
    def owners(self) -> Ints:
        """For each row, the index of its text."""
        return np.arange(len(self.lengths)).repeat(self.lengths)

    def units(self, text: int) -> list[Unit]:
        return self.cleaner.units_in(self.lines[self.line_starts[text] : self.line_ends[text]])

    def take(self, texts: Ints) -> "Words":
        """These texts, in this order."""
        rows, _ = ragged_indices(self.offsets, texts)
        table = self.table.take(rows, axis=0)
        return Words(
            table, self.lengths[texts], self.lines, self.line_starts[texts], self.line_ends[texts], self.cleaner
        )

    def evidence_counts(self) -> Ints:
        """For each text, how many of its words hold each kind of EVIDENCE."""
        cells = self.owners * _KINDS_OF_EVIDENCE + self.table[:, EVIDENCE]
        return np.bincount(cells, minlength=_KINDS_OF_EVIDENCE * len(self)).reshape(-1, _KINDS_OF_EVIDENCE)
