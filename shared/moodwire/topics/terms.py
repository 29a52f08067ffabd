"""The terms by which a post counts towards topics: as strings for the learner, and as slots for the stream.

A hashtag of several words is a term as a whole. Its words count too, but not the scraps of a wrong cut.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from moodwire.arrays import Ints
from moodwire.kernels import Kernel
from moodwire.text.cache import WordCache
from moodwire.text.cleaning import Kind, Unit
from moodwire.text.lexicon import Lexicon
from moodwire.text.noise import is_noise
from moodwire.text.scanner import HASHTAG
from moodwire.text.word_rows import word_end
from moodwire.text.word_table import Table, find
from moodwire.text.words import COLUMNS, START, TERM, UNIT, VECTOR, Words

NO_SLOT = -1  # a term that is in no topic, and too rare to have a weight of its own
MOST_TERMS_A_POST = 40
_SHORTEST_TAG_WORD = 3
_CACHED_UNITS = 12_000
_CACHED_LANGUAGES = 16

PostTerms = dict[str, str]  # each with its spelling


def terms_of(texts: Sequence[str], lexicon: Lexicon, language: str | None) -> list[PostTerms]:
    """Without swear words, slurs and filler."""
    of_line = _line_terms(lexicon, language).__getitem__
    return [dict(chain.from_iterable(map(of_line, lines))) for lines in lexicon.cleaner.lines(texts)]


@lru_cache(_CACHED_LANGUAGES)
def _line_terms(lexicon: Lexicon, language: str | None) -> WordCache[list[tuple[str, str]]]:
    def without_noise(line: str) -> list[tuple[str, str]]:
        unit = Unit.of_line(line)
        if any(is_noise(word, None) for word in unit.words):  # one such word spoils a whole hashtag
            return []
        return [(term, word) for term, word in _unit_terms(unit, lexicon) if not is_noise(word, language)]

    return WordCache(without_noise, _CACHED_UNITS)


def _unit_terms(unit: Unit, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    is_compound = unit.kind is Kind.HASHTAG and len(unit.words) > 2  # the first is the sign
    if is_compound:
        yield unit.key, unit.key
    for word in (unit.key,) if unit.kind is Kind.CASHTAG else unit.words:
        term = lexicon.vocabulary.term(word)
        if term and (not is_compound or (len(word) >= _SHORTEST_TAG_WORD and lexicon.knows(term))):
            yield term, word


def slots_of(words: Words, table: Table) -> tuple[Ints, Ints]:
    """Each text's distinct terms, and where each text's start. `table` gives a slot for a term's hash."""
    slots = np.empty(len(words.table), np.int64)
    offsets = np.zeros(len(words) + 1, np.int64)
    hashes = np.empty(MOST_TERMS_A_POST, np.int64)
    size = _fill_slots(2 * len(slots), words.lines, words.table.ravel(), words.offsets, table, hashes, slots, offsets)
    return slots[:size], offsets


def _starts_compound(lines: Any, rows: Any, word: int, end: int) -> bool:
    if word + 2 >= end or lines[rows[word * COLUMNS + START]] != HASHTAG:
        return False
    return bool(rows[(word + 1) * COLUMNS + UNIT] == 0 and rows[(word + 2) * COLUMNS + UNIT] == 0)


@Kernel
def _fill_slots(lines: Any, rows: Any, word_offsets: Any, table: Table, hashes: Any, slots: Any, offsets: Any) -> int:
    size = 0
    for text in range(len(offsets) - 1):
        count = 0
        in_compound = False
        for word in range(word_offsets[text], word_offsets[text + 1]):
            row = word * COLUMNS
            term = rows[row + TERM]
            if rows[row + UNIT]:
                in_compound = _starts_compound(lines, rows, word, word_offsets[text + 1])
                if in_compound:
                    term = rows[row + UNIT]
            elif in_compound:
                start = rows[row + START] + 0 * word  # as a signed integer
                if rows[row + VECTOR] == 0 or word_end(lines, start) - start < _SHORTEST_TAG_WORD:
                    continue
            is_new = term != 0 and count < MOST_TERMS_A_POST
            for earlier in range(count):
                is_new = is_new and hashes[earlier] != term
            if is_new:
                hashes[count] = term
                entry = find(table, hashes[count])
                slots[size + count] = table[1][entry] if entry else NO_SLOT
                count += 1
        size += count
        offsets[text + 1] = size
    return size
