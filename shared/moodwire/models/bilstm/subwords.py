"""Cutting words into the subwords that the network knows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from moodwire.arrays import Bools
from moodwire.kernels import Kernel
from moodwire.models.interface import Inputs
from moodwire.text.lexicon import Lexicon
from moodwire.text.word_rows import word_end
from moodwire.text.word_table import LONGEST_WORD, Table, build_table, extend, find, key_of, keys_of, short_hash
from moodwire.text.words import COLUMNS, START, Words

# A spelling's values in the table: the subword that it is read as, which differs for an alias from the one that
# it spells, and the hash of the former.
_READ_AS, _SPELLS, _READ_HASH = range(3)
_UNKNOWN_PIECE = 1
_MOST_PIECES_A_WORD = 6
_INSIDE_A_WORD = key_of([ord("#")] * 2, 0, 2)


class SubwordEncoder:
    def __init__(self, lexicon: Lexicon, pieces: Sequence[str], aliases: Mapping[str, str]) -> None:
        """`pieces` are WordPiece subwords, by id. `aliases` are words that are read as another."""
        self.lexicon = lexicon
        self.pieces = pieces
        self.aliases = aliases
        ids = {piece: number for number, piece in enumerate(pieces)}
        read_as = {piece: piece for piece in pieces} | {word: read for word, read in aliases.items() if read in ids}
        self._table = build_table(
            keys_of(list(read_as)),
            [ids[read] for read in read_as.values()],
            [ids.get(word, 0) for word in read_as],
            short_hash(keys_of(list(read_as.values()))),
        )

    def encode(self, words: Words, in_target: Bools) -> Inputs:
        """`marked` has twice each subword's id, and one more if it spells the target. Zero is padding."""
        marked = np.empty(_MOST_PIECES_A_WORD * len(words.table), np.int32)
        lengths = np.empty(len(words), np.int64)
        hashes = np.empty(len(words.table), np.uint32)
        rows = words.table.ravel()
        size = _cut(2 * len(hashes), words.lines, rows, words.offsets, in_target, self._table, marked, lengths, hashes)
        return {
            "marked": marked[:size],
            "lengths": lengths,
            "word_hashes": hashes,
            "word_counts": words.lengths,
            "vectors": self.lexicon.vectors(words),
        }


@Kernel
def _cut(lines: Any, rows: Any, offsets: Any, flags: Any, table: Table, marked: Any, lengths: Any, hashes: Any) -> int:
    size = 0
    values = table[1]
    for text in range(len(lengths)):
        first_of_text = size
        for word in range(offsets[text], offsets[text + 1]):
            start = rows[word * COLUMNS + START]
            end = word_end(lines, start)
            key = key_of(lines, start, end)
            entry = find(table, key)
            hashes[word] = values[entry + _READ_HASH] if entry else short_hash(key)
            first_of_word = size
            if entry and values[entry + _READ_AS]:
                marked[size] = values[entry + _READ_AS]
                size += 1
            else:
                size = _put_pieces(lines, start, end, table, marked, size)
            for at in range(first_of_word, size):
                marked[at] = 2 * marked[at] + flags[word]
        lengths[text] = size - first_of_text
    return size


def _put_pieces(lines: Any, start: int, end: int, table: Table, pieces: Any, first: int) -> int:
    """WordPiece: the longest known subword, again and again. Gives where the next piece goes."""
    size = first
    at = start
    while at < end and end - start <= LONGEST_WORD:
        key = _INSIDE_A_WORD if at > start else 0
        piece = 0
        stop = at
        for last in range(at, end):
            key = extend(key, lines[last])
            entry = find(table, key)
            if entry and table[1][entry + _SPELLS]:
                piece = table[1][entry + _SPELLS]
                stop = last + 1
        if not piece:
            break
        if size < first + _MOST_PIECES_A_WORD:
            pieces[size] = piece
            size += 1
        at = stop
    if at < end:
        pieces[first] = _UNKNOWN_PIECE
        return first + 1
    return size
