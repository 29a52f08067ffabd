"""The kernel that turns the scanner's lines into the rows of `Words`."""

from typing import Any

from moodwire.kernels import Kernel
from moodwire.text.characters import DIGIT, UNSPACED_LETTER
from moodwire.text.scanner import CASHTAG, HANDLE, MARK, WORD
from moodwire.text.word_table import Table, find, key_of, short_hash
from moodwire.text.words import (
    ANY_LANGUAGE,
    COLUMNS,
    COMMON_WORD,
    EVIDENCE,
    RARE_WORD,
    START,
    TERM,
    UNIT,
    UNREADABLE,
    VECTOR,
)

# A known word's values in the table.
TERM_HASH, VECTOR_ROW, IS_COMMON = range(3)

_BLANK, _NEWLINE = map(ord, " \n")
_LAST_ASCII = 127


def word_end(lines: Any, at: int) -> int:
    while lines[at] != _BLANK and lines[at] != _NEWLINE:
        at += 1
    return at


def _put_term(lines: Any, start: int, end: int, kinds: Any, known: Table, rows: Any, row: int) -> bool:
    """Fills in a row's TERM and VECTOR, and says whether the word is a common one."""
    key = key_of(lines, start, end)
    entry = find(known, key)
    if entry:
        values = known[1]
        rows[row + TERM] = values[entry + TERM_HASH]
        rows[row + VECTOR] = values[entry + VECTOR_ROW]
        return bool(values[entry + IS_COMMON])
    # An unknown word is its own lemma, if it could be a term at all.
    letters = digits = 0
    for at in range(start, end):
        kind = kinds[lines[at]]
        letters += kind >= UNSPACED_LETTER and kind != DIGIT
        digits += kind == DIGIT
    is_alphanumeric = letters > 0 and letters + digits == end - start
    is_long_enough = end - start > 1 or lines[start] > _LAST_ASCII
    rows[row + TERM] = short_hash(key) if is_alphanumeric and is_long_enough else 0
    rows[row + VECTOR] = 0
    return False


@Kernel
def fill_rows(lines: Any, offsets: Any, kinds: Any, known: Table, rows: Any, lengths: Any) -> int:
    """Gives how many cells of `rows` it filled."""
    row = 0
    for text in range(len(lengths)):
        at = offsets[text]
        first_of_text = row
        while at < offsets[text + 1]:
            kind = lines[at]
            key_start = at + 1
            key_end = at = word_end(lines, key_start)
            first_of_unit = row
            is_common = False
            while lines[at] != _NEWLINE:
                start = at + 1
                at = word_end(lines, start)
                rows[row + START] = start
                rows[row + UNIT] = 0
                rows[row + EVIDENCE] = ANY_LANGUAGE
                is_common |= _put_term(lines, start, at, kinds, known, rows, row)
                row += COLUMNS
            at += 1
            rows[first_of_unit + UNIT] = short_hash(key_of(lines, key_start, key_end))
            if kind == MARK or kind == HANDLE:
                rows[first_of_unit + EVIDENCE] = UNREADABLE
            elif kind == CASHTAG:
                _put_term(lines, key_start, key_end, kinds, known, rows, first_of_unit)
            elif kind == WORD and (key_end - key_start > 2 or lines[key_start] > _LAST_ASCII):
                rows[first_of_unit + EVIDENCE] = COMMON_WORD if is_common else RARE_WORD
        lengths[text] = (row - first_of_text) // COLUMNS
    return row
