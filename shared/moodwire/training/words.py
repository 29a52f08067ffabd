"""Building a model's vocabulary from raw text: counts, lemmas, subwords, IDF and Word2vec."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.parsing.preprocessing import STOPWORDS
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.lookups import load_lookups
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from moodwire.arrays import unit_rows
from moodwire.errors import InvalidInput
from moodwire.posts.batches import batched
from moodwire.text.cache import WordCache
from moodwire.text.cleaning import Cleaner, Kind, Unit
from moodwire.text.vocabulary import Vocabulary
from moodwire.text.word_table import LONGEST_WORD

VECTOR_WIDTH = 64
_MOST_WORDS = 45_000
_MOST_TERMS = 30_000
_MOST_PIECES = 32_000
_ENOUGH_WORD2VEC_WORDS = 3_000_000

# gensim's list drops words that are what a post is about; spaCy's agrees on the rest.
_ENGLISH_STOP_WORDS = (STOPWORDS & STOP_WORDS) | set(
    """
    rt via im ive ill id u ur ya yall amp lol lmao omg haha gonna wanna gotta got gt lt http https htt don didn
    doesn isn dont youre thats ok okay oh yeah yes hey hi like thing
    """.split()
)


def count_words(texts: Iterable[str], language: str) -> dict[str, int]:
    """How often each word is written out on its own; these counts then split the hashtags."""
    cleaner = Cleaner({}, language)
    counts: Counter[str] = Counter()
    for line, count in Counter(line for some in batched(texts) for own in cleaner.lines(some) for line in own).items():
        if (unit := Unit.of_line(line)).kind is Kind.WORD and len(unit.key) <= LONGEST_WORD:
            counts.update(dict.fromkeys((*unit.words, unit.key), count))
    return {word: count for word, count in counts.most_common(_MOST_WORDS) if count > 1}


def cleaned_sentences(texts: Iterable[str], counts: dict[str, int], language: str) -> list[list[str]]:
    cleaner = Cleaner(counts, language)
    return [[word for unit in units for word in unit.words] for some in batched(texts) for units in cleaner.units(some)]


def train_word2vec(sentences: Sequence[list[str]], workers: int | None = None) -> KeyedVectors:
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
    sentences: Sequence[list[str]],
    counts: dict[str, int],
    word2vec: KeyedVectors,
    language: str,
    whole_words: Iterable[str] = (),
    everyday: Sequence[list[str]] | None = None,
) -> tuple[Vocabulary, list[str]]:
    """`whole_words` each get a subword of their own, however rare they are.

    IDF comes from the `everyday` sentences if given: topics are judged against it, and a corpus
    gathered by keyword would make its own keywords look ordinary.
    """
    lemmas: dict[str, str] = {}
    if language == "en":
        table = load_lookups("en", ["lemma_lookup"]).get_table("lemma_lookup")
        lemmas = {word: table[word] for word in counts if table.get(word, word) != word}
        lemmas = {word: lemma for word, lemma in lemmas.items() if lemma in counts}
    stop_words = frozenset(_ENGLISH_STOP_WORDS if language == "en" else ())
    pieces = _train_subwords(sentences, whole_words)
    nothing = np.zeros(0, np.float32)
    vocabulary = Vocabulary(language, counts, lemmas, stop_words, [], nothing, nothing)

    term_of = WordCache(lambda word: vocabulary.term(word) or "", 10**6)

    def frequencies(corpus: Sequence[list[str]]) -> Counter[str]:
        return Counter(term for sentence in corpus for term in dict.fromkeys(map(term_of.__getitem__, sentence)))

    vocabulary.terms = [term for term, _ in frequencies(sentences).most_common() if term in word2vec][:_MOST_TERMS]
    if not vocabulary.terms:
        raise InvalidInput("the Word2vec vectors and the training texts have no word in common")
    usual = frequencies(everyday := everyday or sentences)
    vocabulary.idf = np.log([(len(everyday) + 2) / (usual[term] + 1) for term in vocabulary.terms], dtype=np.float32)
    vectors = word2vec[vocabulary.terms]
    vocabulary.vectors = unit_rows(vectors - vectors.mean(0))
    return vocabulary, pieces


def _train_subwords(sentences: Sequence[list[str]], whole_words: Iterable[str]) -> list[str]:
    tokenizer = Tokenizer(models.WordPiece(unk_token="<unknown>", max_input_chars_per_word=LONGEST_WORD))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.WordPieceTrainer(
        vocab_size=_MOST_PIECES,
        min_frequency=4,
        limit_alphabet=4_000,
        special_tokens=["<padding>", "<unknown>"],
        show_progress=False,
    )
    tokenizer.train_from_iterator(map(" ".join, sentences), trainer)
    learnt = tokenizer.get_vocab()
    pieces = sorted(learnt, key=learnt.__getitem__)
    return list(dict.fromkeys([*pieces, *whole_words]))
