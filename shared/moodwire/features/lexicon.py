"""Turning texts into tokens, through a cache by whitespace-separated chunk."""

import math
from collections.abc import Iterable
from itertools import chain, islice
from struct import Struct
from zlib import crc32

import numpy as np

from moodwire.features.tokens import ANY_LANGUAGE, COLUMNS, COMMON_WORD, RARE_WORD, UNREADABLE, Tokens
from moodwire.features.vocabulary import Vocabulary
from moodwire.text.cache import WordCache
from moodwire.text.cleaning import Cleaner, Kind, Unit

_ROW = Struct(f"={COLUMNS}I")
_COMMON_WORDS = 4_000
_MOST_PIECES_A_WORD = 6


def word_hash(word: str) -> int:
    return crc32(word.encode()) or 1


class Lexicon:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.cleaner = Cleaner(vocabulary.counts, vocabulary.language)
        self._common = frozenset(islice(vocabulary.counts, _COMMON_WORDS))
        self._term_rows = {term: row for row, term in enumerate(vocabulary.terms, 1)}
        self._chunk_units = WordCache(self.cleaner, 25_000)
        self._highest_idf = float(vocabulary.idf.max())
        self._chunk_terms = WordCache(self._find_terms, 25_000)
        self._chunk_rows = WordCache(self._pack_chunk, 100_000)
        self._word_rows = WordCache(self._pack_word, 40_000)

    def tokens(self, texts: Iterable[str]) -> Tokens:
        rows_of = self._chunk_rows.__getitem__
        packed = [b"".join(map(rows_of, text.split())) for text in texts]
        lengths = np.fromiter(map(len, packed), np.int64, len(packed)) // _ROW.size
        return Tokens(np.frombuffer(b"".join(packed), np.uint32).reshape(-1, COLUMNS), lengths)

    def units(self, text: str) -> list[Unit]:
        """A text's units, in the order of the UNIT hashes among its tokens."""
        return list(chain.from_iterable(map(self._chunk_units.__getitem__, text.split())))

    def terms(self, text: str) -> list[tuple[str, str | None]]:
        """A text's words, each with its lemma if it counts as a term."""
        return list(chain.from_iterable(map(self._chunk_terms.__getitem__, text.split())))

    def usual_share(self, term: str) -> float:
        """The share of everyday posts that have this term."""
        row = self._term_rows.get(term)
        return math.exp(-(self.vocabulary.idf[row - 1] if row else self._highest_idf))

    def _find_terms(self, chunk: str) -> tuple[tuple[str, str | None], ...]:
        units = self._chunk_units[chunk]
        words = (word for unit in units for word in ((unit.key,) if unit.kind is Kind.CASHTAG else unit.words))
        return tuple((word, self.vocabulary.term(word)) for word in words)

    def _pack_chunk(self, chunk: str) -> bytes:
        if chunk.startswith(("http://", "https://")) and chunk.isascii():
            return b""  # the commonest miss by far
        return b"".join(map(self._pack_unit, self._chunk_units[chunk]))

    def _pack_unit(self, unit: Unit) -> bytes:
        rows = b"".join(map(self._word_rows.__getitem__, unit.words))
        piece, word, _, term, vector, evidence = _ROW.unpack_from(rows)
        if unit.kind in (Kind.PUNCTUATION, Kind.HANDLE):
            evidence = UNREADABLE
        elif unit.kind is Kind.CASHTAG:
            term, vector = self._term_columns(unit.key)
        elif unit.kind is Kind.WORD and (len(unit.key) > 2 or not unit.key.isascii()):
            evidence = COMMON_WORD if unit.words[0] in self._common else RARE_WORD
        return _ROW.pack(piece, word, word_hash(unit.key), term, vector, evidence) + rows[_ROW.size :]

    def _pack_word(self, word: str) -> bytes:
        tokenizer, read = self.vocabulary.tokenizer, self.vocabulary.aliases.get(word, word)
        whole = tokenizer.token_to_id(read)
        first, *rest = [whole] if whole else tokenizer.encode(read).ids[:_MOST_PIECES_A_WORD] or [1]
        head = _ROW.pack(first, word_hash(read), 0, *self._term_columns(word), ANY_LANGUAGE)
        return head + b"".join([_ROW.pack(piece, 0, 0, 0, 0, UNREADABLE) for piece in rest])

    def _term_columns(self, word: str) -> tuple[int, int]:
        term = self.vocabulary.term(word)
        return (word_hash(term), self._term_rows.get(term, 0)) if term else (0, 0)
