"""What is known of a language's words: counts, lemmas, IDF and Word2vec vectors."""

from dataclasses import dataclass

from moodwire.arrays import Floats
from moodwire.text.characters import is_word

SHARED_WIDTH = 96


@dataclass
class Vocabulary:
    language: str
    counts: dict[str, int]  # commonest first
    lemmas: dict[str, str]
    stop_words: frozenset[str]
    terms: list[str]  # the lemmas that have a row in `idf` and `vectors`
    idf: Floats
    vectors: Floats
    latin_only: bool = False  # whether its words were cut as model format 1 cut them
    # The shipped models' vectors can be compared with each other's. Those trained on one user's texts cannot.
    in_shared_space: bool = False
    places: frozenset[str] = frozenset()  # the terms that name one

    def term(self, word: str) -> str | None:
        """The lemma by which a word counts towards topics and vectors, if it does."""
        lemma = self.lemmas.get(word, word)
        is_content = is_word(word) and not word.isdigit() and (len(word) > 1 or not word.isascii())
        return lemma if is_content and self.stop_words.isdisjoint((word, lemma)) else None
