"""The recent posts that are no copies, against which each new post is held."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from moodwire.arrays import Ints
from moodwire.copies.sketches import (
    BANDS,
    COLUMNS,
    ENOUGH_EVIDENCE,
    EVIDENCE,
    FIRST_BAND,
    KEPT_COLUMNS,
    Sketches,
    repeats,
    sketch,
)
from moodwire.kernels import Kernel
from moodwire.text.search import fingerprints

WINDOW = 100_000  # posts

# A band's low bits choose its slot in the table. The slot holds the band's other bits, and a place in the window.
_SLOT_BITS, _PLACE_BITS = 21, 17
_SLOT_MASK, _PLACE_MASK = 2**_SLOT_BITS - 1, 2**_PLACE_BITS - 1
_WORK_A_POST = 100


class CopyWindow:
    """Posts go by their numbers in the stream, from 1. It takes 13 MB when full, and holds no word."""

    def __init__(self) -> None:
        self._numbers = np.zeros(WINDOW, np.int64)
        self._state = (self._numbers, np.zeros(WINDOW * KEPT_COLUMNS, np.int32), np.zeros(2**_SLOT_BITS, np.int32))

    def add(self, sketches: Sketches, numbers: Ints) -> None:
        """For posts that are known to be originals."""
        self._run(sketches, numbers, after=int(numbers.max(initial=0)), adding=True)

    def find(self, sketches: Sketches, numbers: Ints) -> Ints:
        """For each post, the number of one that it repeats, or 0."""
        return self._run(sketches, numbers, after=0, adding=False)

    def find_or_add(self, sketches: Sketches, numbers: Ints, after: int = 0) -> Ints:
        """The same, among the posts past `after`. Each post that repeats none is added before the next is tried."""
        return self._run(sketches, numbers, after, adding=True)

    def forget(self, numbers: Ints) -> None:
        self._numbers[numbers % WINDOW] = 0

    def _run(self, sketches: Sketches, numbers: Ints, after: int, adding: bool) -> Ints:
        found = np.zeros(len(numbers), np.int64)
        _match(_WORK_A_POST * len(numbers), sketches.ravel(), numbers, after, adding, self._state, found)
        return found


class CopyFinder:
    """Finds the copies in one stream of texts.

    >>> CopyFinder()([f"Follow us and share this post to win one of {n} phones #win{n}" for n in (5, 20)])
    [None, 0]
    """

    def __init__(self) -> None:
        self._window = CopyWindow()
        self._seen = 0

    def __call__(self, texts: Sequence[str]) -> list[int | None]:
        """For each of the stream's next texts, the place in the stream of the one that it repeats."""
        numbers = np.arange(len(texts)) + self._seen + 1
        self._seen += len(texts)
        found = self._window.find_or_add(sketch(fingerprints(texts), texts), numbers)
        return [number - 1 if number else None for number in found.tolist()]


def nearly_repeats(post_fingerprints: str, text: str, other_fingerprints: str) -> bool:
    both = sketch([post_fingerprints, other_fingerprints], [text]).ravel().tolist()
    return repeats(both, 0, both, COLUMNS)


def _original_of(sketches: Any, at: int, after: int, state: Any) -> int:
    numbers, kept, table = state
    for column in range(FIRST_BAND, COLUMNS):
        band = sketches[at + column]
        entry = table[band & _SLOT_MASK]
        place = entry & _PLACE_MASK
        is_candidate = entry >> _PLACE_BITS == band >> _SLOT_BITS and numbers[place] > after
        if is_candidate and repeats(sketches, at, kept, place * KEPT_COLUMNS):
            return int(numbers[place])
    return 0


def _add(sketches: Any, at: int, number: int, state: Any) -> None:
    """It may take an older post's slot. That post is still found by its other bands."""
    numbers, kept, table = state
    place = number % WINDOW
    numbers[place] = number
    for column in range(KEPT_COLUMNS):
        kept[place * KEPT_COLUMNS + column] = sketches[at + column]
    for which in range(BANDS):
        band = sketches[at + FIRST_BAND + which]
        table[band & _SLOT_MASK] = (band >> _SLOT_BITS << _PLACE_BITS) | place


@Kernel
def _match(sketches: Any, numbers: Any, after: int, adding: bool, state: Any, found: Any) -> int:
    for post in range(len(numbers)):
        at = post * COLUMNS
        if numbers[post] > after and sketches[at + EVIDENCE] >= ENOUGH_EVIDENCE:
            found[post] = _original_of(sketches, at, max(after, numbers[post] - WINDOW), state)
        if adding and not found[post]:
            _add(sketches, at, numbers[post], state)
    return 0
