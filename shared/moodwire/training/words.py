"""Building a model's vocabulary from raw text: counts, subwords, IDF and Word2vec."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from moodwire.arrays import Floats, unit_rows
from moodwire.errors import InvalidInput
from moodwire.posts.batches import batched
from moodwire.text.cleaning import Cleaner, Kind, Unit
from moodwire.text.vocabulary import Vocabulary
from moodwire.text.word_table import LONGEST_WORD
from moodwire.training.lemmas import lemmas_and_stop_words
from moodwire.training.settings import VocabularySize

VECTOR_WIDTH = 64
_ENOUGH_WORD2VEC_WORDS = 3_000_000

Sentences = Sequence[list[str]]


def count_words(texts: Iterable[str], language: str, most: int = VocabularySize.words) -> dict[str, int]:
    """How often each word is written out on its own; these counts then split the hashtags."""
    cleaner = Cleaner({}, language)
    line_counts = Counter(line for batch in batched(texts) for lines in cleaner.lines(batch) for line in lines)
    counts: Counter[str] = Counter()
    for line, count in line_counts.items():
        unit = Unit.of_line(line)
        if unit.kind is Kind.WORD and len(unit.key) <= LONGEST_WORD:
            # A hashtag spells "don't" as its key does.
            spellings = (*unit.words, unit.key) if line.isascii() else unit.words
            counts.update(dict.fromkeys(spellings, count))
    return {word: count for word, count in counts.most_common(most) if count > 1}


def cleaned_sentences(texts: Iterable[str], counts: dict[str, int], language: str) -> list[list[str]]:
    cleaner = Cleaner(counts, language)
    posts = (units for batch in batched(texts) for units in cleaner.units(batch))
    return [[word for unit in units for word in unit.words] for units in posts]


def train_word2vec(sentences: Sentences, workers: int | None = None) -> KeyedVectors:
    """On every core by default; only one worker gives the same vectors each time."""
    words = max(sum(map(len, sentences)), 1)
    return Word2Vec(
        sentences,
        vector_size=VECTOR_WIDTH,
        sg=1,
        window=4,
        min_count=4 if words > _ENOUGH_WORD2VEC_WORDS else 1,
        sample=2e-4 if words > _ENOUGH_WORD2VEC_WORDS else 1e-3,
        epochs=min(20, max(4, _ENOUGH_WORD2VEC_WORDS * 2 // words)),
        workers=workers or os.cpu_count(),
    ).wv


def read_word2vec(path: Path) -> KeyedVectors:
    """A file in word2vec's text format or, if named `.bin`, its binary one. Never a pickle."""
    try:
        return KeyedVectors.load_word2vec_format(path, binary=".bin" in path.suffixes, limit=500_000)
    except (ValueError, EOFError) as error:
        raise InvalidInput(
            f"{path} is not in word2vec's text or .bin format ({error}); gensim writes it with save_word2vec_format"
        ) from None


def build_vocabulary(
    sentences: Sentences,
    counts: dict[str, int],
    word2vec: KeyedVectors,
    language: str,
    everyday: Mapping[str, Sentences] | None = None,
    most_terms: int = VocabularySize.terms,
) -> Vocabulary:
    """IDF comes from the `everyday` sentences of each language, if given.

    Topics are judged against it, and a corpus gathered by keyword would make its own keywords look ordinary.
    """
    everyday = everyday or {language: sentences}
    lemmas, stop_words = lemmas_and_stop_words(counts, everyday)
    nothing = np.zeros(0, np.float32)
    vocabulary = Vocabulary(language, counts, lemmas, stop_words, [], nothing, nothing)

    commonest = _document_frequencies(sentences, vocabulary).most_common()
    vocabulary.terms = [term for term, _ in commonest if term in word2vec][:most_terms]
    if not vocabulary.terms:
        raise InvalidInput("the Word2vec vectors and the training texts have no word in common")
    # A term is as ordinary as it is in the language that uses it most: a stream may be all in that one.
    vocabulary.idf = np.min([_idf(own, vocabulary) for own in everyday.values()], axis=0)
    vectors = word2vec[vocabulary.terms]
    vocabulary.vectors = unit_rows(vectors - vectors.mean(0))
    return vocabulary


def _document_frequencies(sentences: Sentences, vocabulary: Vocabulary) -> Counter[str]:
    term_of = {word: vocabulary.term(word) for word in {word for sentence in sentences for word in sentence}}
    return Counter(term for sentence in sentences for term in dict.fromkeys(map(term_of.get, sentence)) if term)


def _idf(sentences: Sentences, vocabulary: Vocabulary) -> Floats:
    frequencies = _document_frequencies(sentences, vocabulary)
    idf: Floats = np.log([(len(sentences) + 2) / (frequencies[term] + 1) for term in vocabulary.terms], dtype="f4")
    return idf


def train_subwords(sentences: Sentences, most: int = VocabularySize.pieces) -> list[str]:
    """WordPiece subwords, by id."""
    tokenizer = Tokenizer(models.WordPiece(unk_token="<unknown>", max_input_chars_per_word=LONGEST_WORD))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.WordPieceTrainer(
        vocab_size=most,
        min_frequency=4,
        limit_alphabet=4_000,
        special_tokens=["<padding>", "<unknown>"],
        show_progress=False,
    )
    tokenizer.train_from_iterator(map(" ".join, sentences), trainer)
    learnt = tokenizer.get_vocab()
    return sorted(learnt, key=learnt.__getitem__)
