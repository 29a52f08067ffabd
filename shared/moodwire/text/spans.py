"""Where a text's units stand in the text as it was written."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from moodwire.text.characters import fold_with_origins
from moodwire.text.cleaning import Cleaner, Kind, plain_cleaner


class Span(NamedTuple):
    start: int
    end: int
    key: str


def word_spans(text: str, cleaner: Cleaner) -> Iterator[Span]:
    """Of every unit but punctuation. `cleaner` only parts Chinese into words."""
    folded, origins = fold_with_origins(text)
    edges = np.zeros(2 * len(folded) + 1, np.int64)
    lines, _ = plain_cleaner().scan([folded], edges)
    units = plain_cleaner().units_in(lines)
    for unit, start, end in zip(units, edges[0::2].tolist(), edges[1::2].tolist(), strict=False):
        if unit.kind is Kind.PUNCTUATION:
            continue
        segments = cleaner.segments(folded[start:end])
        for segment in segments:
            stop = start + len(segment)
            if origins[start] < origins[stop]:  # one character may fold to several words
                yield Span(origins[start], origins[stop], unit.key if len(segments) == 1 else segment)
            start = stop
