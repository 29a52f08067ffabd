"""The kernel that turns the scanner's lines into rows of tokens."""

from typing import Any

from moodwire.features.tokens import (
    ANY_LANGUAGE,
    COLUMNS,
    COMMON_WORD,
    EVIDENCE,
    PIECE,
    RARE_WORD,
    TERM,
    UNIT,
    UNREADABLE,
    VECTOR,
    WORD,
)
from moodwire.kernels import Kernel, helper
from moodwire.text import scanner
from moodwire.text.characters import DIGIT, LOWER
from moodwire.text.word_table import LONGEST_WORD, Table, extend, find, key_of, short_hash

# A word's values. The first has bit fields: the subword that it is read as, its Word2vec row, the subword that
# it spells (which differs for an alias), and whether it is common.
FIELDS, READ_HASH, TERM_HASH = range(3)
FIELD_BITS = 20
_FIELD = (1 << FIELD_BITS) - 1
_IS_COMMON = 1 << 3 * FIELD_BITS
_UNKNOWN_PIECE = 1
_MOST_PIECES_A_WORD = 6
_INSIDE_A_WORD = key_of([ord("#")] * 2, 0, 2)
_BLANK, _NEWLINE = map(ord, " \n")
_PLAIN, _CASHTAG, _HANDLE, _MARK = scanner.WORD, scanner.CASHTAG, scanner.HANDLE, scanner.MARK


@helper
def _term_of(lines: Any, start: int, end: int, kinds: Any, words: Table, entry: int, rows: Any, row: int) -> None:
    """A word that the table lacks is its own lemma, if it could be a term at all."""
    if entry:
        rows[row + TERM], rows[row + VECTOR] = (
            words[1][entry + TERM_HASH],
            words[1][entry + FIELDS] >> FIELD_BITS & _FIELD,
        )
        return
    letters = digits = 0
    for at in range(start, end):
        letters, digits = letters + (kinds[lines[at]] >= LOWER), digits + (kinds[lines[at]] == DIGIT)
    is_term = letters > 0 and letters + digits == end - start and (end - start > 1 or lines[start] > 127)
    rows[row + TERM], rows[row + VECTOR] = short_hash(key_of(lines, start, end)) if is_term else 0, 0


@helper
def _put_pieces(lines: Any, start: int, end: int, words: Table, rows: Any, first: int) -> int:
    """WordPiece: the longest known subword, again and again. Gives where the next row goes."""
    row, at = first, start
    while at < end and end - start <= LONGEST_WORD:
        key, piece, stop = _INSIDE_A_WORD if at > start else 0, 0, at
        for last in range(at, end):
            key = extend(key, lines[last])
            entry = find(words, key)
            spelt = words[1][entry + FIELDS] >> 2 * FIELD_BITS & _FIELD if entry else 0
            if spelt:
                piece, stop = spelt, last + 1
        if not piece:
            break
        if row < first + _MOST_PIECES_A_WORD * COLUMNS:
            for column in range(COLUMNS):
                rows[row + column] = 0
            rows[row + PIECE], row = piece, row + COLUMNS
        at = stop
    if at < end:
        rows[first + PIECE], row = _UNKNOWN_PIECE, first + COLUMNS
    return row


def _encode(lines: Any, offsets: Any, kinds: Any, words: Table, rows: Any, lengths: Any) -> int:
    row, entries = 0, words[1]
    for text in range(len(lengths)):
        at, first_of_text = offsets[text], row
        while at < offsets[text + 1]:
            kind, key_start, first = lines[at], at + 1, row
            at += 1
            while lines[at] != _BLANK:
                at += 1
            key_end, is_common = at, False
            while lines[at] != _NEWLINE:
                start = at = at + 1
                while lines[at] != _BLANK and lines[at] != _NEWLINE:
                    at += 1
                key = key_of(lines, start, at)
                entry = find(words, key)
                fields = entries[entry + FIELDS] if entry else 0
                rows[row + PIECE] = fields & _FIELD
                after = row + COLUMNS if fields & _FIELD else _put_pieces(lines, start, at, words, rows, row)
                rows[row + WORD] = entries[entry + READ_HASH] if entry else short_hash(key)
                rows[row + UNIT], rows[row + EVIDENCE] = 0, ANY_LANGUAGE
                _term_of(lines, start, at, kinds, words, entry, rows, row)
                is_common, row = is_common or fields & _IS_COMMON != 0, after
            at += 1
            key = key_of(lines, key_start, key_end)
            rows[first + UNIT] = short_hash(key)
            if kind == _MARK or kind == _HANDLE:
                rows[first + EVIDENCE] = UNREADABLE
            elif kind == _CASHTAG:
                _term_of(lines, key_start, key_end, kinds, words, find(words, key), rows, first)
            elif kind == _PLAIN and (key_end - key_start > 2 or lines[key_start] > 127):
                rows[first + EVIDENCE] = COMMON_WORD if is_common else RARE_WORD
        lengths[text] = (row - first_of_text) // COLUMNS
    return row


encode = Kernel(_encode)
