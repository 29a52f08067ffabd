"""A vocabulary made ready to read texts."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from moodwire.arrays import Floats, unit_rows
from moodwire.sparse import Rows
from moodwire.text.cache import WordCache
from moodwire.text.cleaning import Cleaner, Kind, Unit
from moodwire.text.vocabulary import Vocabulary
from moodwire.text.word_rows import fill_rows
from moodwire.text.word_table import Table, build_table, keys_of, short_hash, word_hash
from moodwire.text.words import COLUMNS, VECTOR, Words

Terms = list[tuple[str, str | None]]  # a text's words, each with its lemma if it counts as a term

_COMMON_WORDS = 4_000


class Lexicon:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.cleaner = Cleaner(vocabulary.counts, vocabulary.language, latin_only=vocabulary.latin_only)
        self.lemma_hashes = WordCache(self._lemma_hash, 5_000)
        self._term_rows = {term: row for row, term in enumerate(vocabulary.terms, 1)}
        self._usual_shares: list[float] = np.exp(-np.append(vocabulary.idf.max(), vocabulary.idf)).tolist()
        self._line_terms = WordCache(self._find_terms, 12_000)
        self._known = self._word_table()

    def words(self, texts: Sequence[str], *, are_folded: bool = False) -> Words:
        lines, line_offsets = self.cleaner.scan(texts, are_folded=are_folded)
        most_words = len(lines) // 2  # each has a blank before it
        rows = np.empty(COLUMNS * most_words, np.uint32)
        lengths = np.empty(len(texts), np.int64)
        size = fill_rows(most_words, lines, line_offsets, self.cleaner.kinds.table, self._known, rows, lengths)
        table = rows[:size].reshape(-1, COLUMNS)
        return Words(table, lengths, lines, line_offsets[:-1], line_offsets[1:], self.cleaner)

    def vectors(self, words: Words) -> Floats:
        """A unit vector a text: its words' vectors, weighted by TF-IDF."""
        rows = words.table[:, VECTOR].astype(np.int32) - 1
        weights = self.vocabulary.idf[rows] * (rows >= 0)
        return unit_rows(Rows(weights, rows, words.offsets).times(self.vocabulary.vectors))

    def terms(self, texts: Sequence[str]) -> list[Terms]:
        terms_of = self._line_terms.__getitem__
        return [list(chain.from_iterable(map(terms_of, lines))) for lines in self.cleaner.lines(texts)]

    def usual_share(self, term: str) -> float:
        """The share of everyday posts that have this term."""
        return self._usual_shares[self._term_rows.get(term, 0)]

    def knows(self, term: str) -> bool:
        """Whether it has a vector."""
        return term in self._term_rows

    def term_vectors(self, terms: Sequence[str]) -> Floats:
        """Of terms that it knows."""
        return self.vocabulary.vectors[[self._term_rows[term] - 1 for term in terms]]

    def _lemma_hash(self, word: str) -> int:
        return word_hash(self.vocabulary.lemmas.get(word, word))

    def _find_terms(self, line: str) -> Terms:
        unit = Unit.of_line(line)
        words = (unit.key,) if unit.kind is Kind.CASHTAG else unit.words
        return [(word, self.vocabulary.term(word)) for word in words]

    def _word_table(self) -> Table:
        vocabulary = self.vocabulary
        words = list(dict.fromkeys(chain(vocabulary.counts, vocabulary.terms, vocabulary.stop_words)))
        terms = [vocabulary.term(word) or "" for word in words]
        term_keys = keys_of(terms)
        term_hashes = np.where(term_keys == 0, 0, short_hash(term_keys))
        vector_rows = [self._term_rows.get(term, 0) for term in terms]
        is_common = np.arange(len(words)) < min(_COMMON_WORDS, len(vocabulary.counts))
        return build_table(keys_of(words), term_hashes, vector_rows, is_common)
