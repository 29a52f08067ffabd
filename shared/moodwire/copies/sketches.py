"""What a post is compared by: its plain words, without the numbers, tags, links and emoji that a template varies.

A sketch is one row of integers. It has the set of words as 248 bits, and MinHash bands by which like sets are found.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moodwire.arrays import offsets_of
from moodwire.kernels import Kernel
from moodwire.text.search import (
    AMOUNT,
    CASHTAG_SIGN,
    FINGERPRINT_LENGTH,
    FRAGMENT,
    HANDLE_SIGN,
    HASHTAG_SIGN,
    NUMBER,
    SYMBOL,
)
from moodwire.text.word_table import extend, short_hash

Sketches = NDArray[np.int32]

BANDS = 8
_HASHES_A_BAND = 3
_HASHES = BANDS * _HASHES_A_BAND
_SET_CELLS, _BITS_A_CELL = 8, 31

# The columns: the set and its size, which are all that a window keeps; how much a match would prove; and the bands.
SIZE = _SET_CELLS
KEPT_COLUMNS = SIZE + 1
EVIDENCE = KEPT_COLUMNS
FIRST_BAND = EVIDENCE + 1
COLUMNS = FIRST_BAND + BANDS

# Strangers often write the same few words, so a match must prove more than that. Evidence is counted in half words.
ENOUGH_EVIDENCE = 18
_WORD, _FRAGMENT, _NUMBER, _AMOUNT, _HASHTAG, _LINK = 2, 1, 1, 6, 2, 8
_MOST_HASHTAGS, _MOST_BESIDE_WORDS = 2, 16
_WORD_NOT_SHARED = 3

_MOST_UNITS = 100  # a longer text is sketched by a sample of its words, or it would fill the set
_STRIDE = FINGERPRINT_LENGTH + 1
_MASK = 2**31 - 1
_MULTIPLIERS = np.random.RandomState(0).randint(2**29, 2**30, _HASHES).astype(np.int64) * 2 + 1


def sketch(fingerprints: Sequence[str], texts: Sequence[str] = ()) -> Sketches:
    """A row for each post's fingerprints. Its text is needed only to tell whether it is a copy, for its links."""
    sketches = np.zeros((len(fingerprints), COLUMNS), np.int32)
    sketches[: len(texts), EVIDENCE] = [_LINK if "://" in text else 0 for text in texts]
    codes = np.frombuffer("".join(fingerprints).encode("ascii"), np.uint8)
    offsets = offsets_of(np.fromiter(map(len, fingerprints), np.int64, len(fingerprints)))
    _fill_sketches(2 * len(codes), codes, offsets, _MULTIPLIERS, np.empty(_HASHES, np.int64), sketches.ravel())
    return sketches


def repeats(sketches: Any, at: int, others: Any, other_at: int) -> bool:
    """Whether the sketch that starts at `at` nearly repeats the other one."""
    differing = 0
    for cell in range(_SET_CELLS):
        differing += _bit_count(sketches[at + cell] ^ others[other_at + cell])
    shared = (sketches[at + SIZE] + others[other_at + SIZE] - differing) // 2
    own_words = sketches[at + SIZE] - shared
    evidence = sketches[at + EVIDENCE] - _WORD * own_words - _WORD_NOT_SHARED * differing
    return bool(2 * differing <= shared and evidence >= ENOUGH_EVIDENCE)


def _bit_count(bits: int) -> int:
    bits -= (bits >> 1) & 0x55555555
    bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333)
    return ((((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24) & 0xFF


def _key_at(codes: Any, at: int) -> int:
    key = 0
    for place in range(1, FINGERPRINT_LENGTH):
        key = key * 128 + codes[at + place]
    return key


def _add_word(word: int, multipliers: Any, least: Any, out: Any, row: int) -> bool:
    """False if the set had it."""
    for which in range(_HASHES):
        least[which] = min(least[which], (word * multipliers[which]) & _MASK)
    bit = (word >> 12) % (_SET_CELLS * _BITS_A_CELL)
    cell, flag = row + bit % _SET_CELLS, 1 << (bit // _SET_CELLS)
    is_new = not out[cell] & flag
    out[cell] |= flag
    out[row + SIZE] += is_new
    return is_new


def _put_bands(least: Any, out: Any, row: int) -> None:
    for band in range(BANDS):
        key = band + 1
        for which in range(band * _HASHES_A_BAND, (band + 1) * _HASHES_A_BAND):
            key = extend(key, least[which])
        out[row + FIRST_BAND + band] = short_hash(key) & _MASK


@Kernel
def _fill_sketches(codes: Any, offsets: Any, multipliers: Any, least: Any, out: Any) -> int:
    for text in range(len(offsets) - 1):
        row = text * COLUMNS
        for which in range(_HASHES):
            least[which] = _MASK
        one_in = 1
        while offsets[text + 1] - offsets[text] > one_in * _MOST_UNITS * _STRIDE:
            one_in *= 2

        of_words, beside_words, hashtags = 0, int(out[row + EVIDENCE]), 0
        previous, in_tag = 0, False
        for at in range(offsets[text] + 1, offsets[text + 1], _STRIDE):
            opening = codes[at]
            if opening == HASHTAG_SIGN or opening == HANDLE_SIGN or opening == CASHTAG_SIGN:
                beside_words += _AMOUNT if opening == CASHTAG_SIGN else 0
                hashtags += opening == HASHTAG_SIGN
                in_tag = True
            elif in_tag:
                in_tag = False
            elif opening == NUMBER or opening == AMOUNT:
                beside_words += _NUMBER if opening == NUMBER else _AMOUNT
            elif opening != SYMBOL:
                key = _key_at(codes, at)
                # A script has few characters, so they are taken in pairs.
                word = short_hash(key ^ previous if opening == FRAGMENT else key) & _MASK
                previous = key >> 1
                if not word & (one_in - 1) and _add_word(word, multipliers, least, out, row):
                    of_words += _FRAGMENT if opening == FRAGMENT else _WORD
        beside_words += _HASHTAG * min(hashtags, _MOST_HASHTAGS)
        out[row + EVIDENCE] = of_words + min(beside_words, _MOST_BESIDE_WORDS)
        _put_bands(least, out, row)
    return 0
