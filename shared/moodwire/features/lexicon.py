"""A vocabulary made ready to read texts."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from moodwire.features.encoder import FIELD_BITS, encode
from moodwire.features.tokens import COLUMNS, Tokens
from moodwire.features.vocabulary import Vocabulary
from moodwire.text.cache import WordCache
from moodwire.text.characters import KINDS
from moodwire.text.cleaning import Cleaner, Kind, Unit
from moodwire.text.word_table import Table, build_table, keys_of, short_hash

Terms = list[tuple[str, str | None]]

_COMMON_WORDS = 4_000


class Lexicon:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.cleaner = Cleaner(vocabulary.counts, vocabulary.language)
        self._term_rows = {term: row for row, term in enumerate(vocabulary.terms, 1)}
        self._usual_shares: list[float] = np.exp(-np.append(vocabulary.idf.max(), vocabulary.idf)).tolist()
        self._line_terms = WordCache(self._find_terms, 12_000)
        self._words = self._word_table()

    def tokens(self, texts: Iterable[str]) -> Tokens:
        lines, offsets = self.cleaner.scan(list(texts))
        rows, lengths = np.empty(COLUMNS * (len(lines) + 1), np.uint32), np.empty(len(offsets) - 1, np.int64)
        size = encode(len(lines) // 2, lines, offsets, KINDS, self._words, rows, lengths)
        return Tokens(rows[:size].reshape(-1, COLUMNS).copy(), lengths)

    def units(self, text: str) -> list[Unit]:
        """A text's units, in the order of the UNIT hashes among its tokens."""
        return self.cleaner.units([text])[0]

    def terms(self, texts: Sequence[str]) -> list[Terms]:
        """Each text's words, each with its lemma if it counts as a term."""
        return [
            list(chain.from_iterable(map(self._line_terms.__getitem__, lines))) for lines in self.cleaner.lines(texts)
        ]

    def usual_share(self, term: str) -> float:
        """The share of everyday posts that have this term."""
        return self._usual_shares[self._term_rows.get(term, 0)]

    def _find_terms(self, line: str) -> Terms:
        unit = Unit.of_line(line)
        return [
            (word, self.vocabulary.term(word)) for word in ((unit.key,) if unit.kind is Kind.CASHTAG else unit.words)
        ]

    def _word_table(self) -> Table:
        vocabulary = self.vocabulary
        pieces = {piece: number for number, piece in enumerate(vocabulary.pieces)}
        aliases = {word: read for word, read in vocabulary.aliases.items() if read in pieces}
        words = list(dict.fromkeys(chain(vocabulary.counts, pieces, vocabulary.terms, vocabulary.stop_words, aliases)))
        reads, terms = [aliases.get(word, word) for word in words], [vocabulary.term(word) or "" for word in words]
        keys, read_keys, term_keys = map(keys_of, (words, reads, terms))
        fields = np.array([pieces.get(read, 0) for read in reads])
        fields |= np.array([self._term_rows.get(term, 0) for term in terms]) << FIELD_BITS
        fields |= np.array([pieces.get(word, 0) for word in words]) << 2 * FIELD_BITS
        is_common = np.arange(len(words)) < min(_COMMON_WORDS, len(vocabulary.counts))
        fields |= is_common.astype(np.int64) << 3 * FIELD_BITS
        return build_table(keys, fields, short_hash(read_keys), short_hash(term_keys) * (term_keys != 0))
