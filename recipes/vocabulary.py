"""A shipped model's words: counts, subwords, lemmas, IDF and vectors, from the texts that its teacher labelled."""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.models.bilstm.word_files import read_encoder, write_encoder, write_vectors
from moodwire.models.catalogue import SHIPPED_FOLDER
from moodwire.text.lexicon import Lexicon
from moodwire.text.vocabulary import Vocabulary
from moodwire.training import words
from recipes.corpus import taught_files, taught_lines
from recipes.plans import ENGLISH, PLANS, Plan
from recipes.word_vectors import with_shared_vectors

_MOST_POSTS = 750_000
# The other English files were gathered by keyword.
_EVERYDAY_ENGLISH = ("hc-corpora", "sentiment140", "tweeteval-emoji", "tweeteval-irony", "nltk-emoticon")


def learn_vocabulary(taught: Path, plan: Plan, folder: Path) -> None:
    """Writes the vocabulary into `folder`, and as `word2vec.bin` a plain Word2vec for the networks to start from."""
    posts = _sample(taught, plan)
    texts = [text for text, _, _ in posts]
    counts = words.count_words(texts, plan.languages[0], plan.vocabulary.words)
    sentences = words.cleaned_sentences(texts, counts, plan.languages[0])
    everyday = defaultdict(list)
    for sentence, (_, language, is_everyday) in zip(sentences, posts, strict=True):
        if is_everyday:
            everyday[language].append(sentence)
    word2vec = words.train_word2vec(sentences)
    vocabulary = words.build_vocabulary(sentences, counts, word2vec, plan.languages[0], everyday, plan.vocabulary.terms)
    vocabulary = _with_vectors(vocabulary, plan, texts)
    pieces = words.train_subwords(sentences, plan.vocabulary.pieces)

    folder.mkdir(exist_ok=True)
    write_encoder(folder, SubwordEncoder(Lexicon(vocabulary), pieces, {}))
    word2vec.save_word2vec_format(folder / "word2vec.bin", binary=True)


def renew_vectors(taught: Path, plan: Plan, folder: Path) -> None:
    """Only a finished model's word vectors. Its networks do not read them."""
    vocabulary = read_encoder(folder, plan.languages[0]).lexicon.vocabulary
    write_vectors(folder, _with_vectors(vocabulary, plan, [text for text, _, _ in _sample(taught, plan)]))


def _with_vectors(vocabulary: Vocabulary, plan: Plan, texts: Sequence[str]) -> Vocabulary:
    english = vocabulary if plan is ENGLISH else read_encoder(SHIPPED_FOLDER / "en", "en").lexicon.vocabulary
    return with_shared_vectors(vocabulary, plan.sentence_encoder, english.terms, texts)


def _sample(taught: Path, plan: Plan) -> list[tuple[str, str, bool]]:
    """Texts, each with its language and whether it is an everyday post."""
    posts = []
    for language in plan.languages:
        for path in taught_files(taught, language):
            is_everyday = language != "en" or any(name in path.name for name in _EVERYDAY_ENGLISH)
            posts += [(json.loads(line)["text"], language, is_everyday) for line in taught_lines(path)]
    return random.Random(0).sample(posts, min(len(posts), _MOST_POSTS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Makes the shipped models' word vectors again.")
    parser.add_argument("taught", type=Path)
    taught_folder = parser.parse_args().taught
    for name, shipped_plan in PLANS.items():
        renew_vectors(taught_folder, shipped_plan, SHIPPED_FOLDER / name)
