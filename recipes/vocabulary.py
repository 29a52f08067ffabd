"""A shipped model's words: counts, subwords, lemmas, IDF and Word2vec, from the texts that its teacher labelled."""

import json
import random
from collections import defaultdict
from pathlib import Path

from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.models.bilstm.word_files import write_encoder
from moodwire.text.lexicon import Lexicon
from moodwire.training import words
from recipes.corpus import taught_files, taught_lines
from recipes.plans import Plan

_MOST_POSTS = 750_000
# The other English files were gathered by keyword.
_EVERYDAY_ENGLISH = ("hc-corpora", "sentiment140", "tweeteval-emoji", "tweeteval-irony", "nltk-emoticon")


def learn_vocabulary(taught: Path, plan: Plan, folder: Path) -> None:
    """Writes the vocabulary into `folder`, and every word's vector as `word2vec.bin`."""
    posts = []
    for language in plan.languages:
        for path in taught_files(taught, language):
            is_everyday = language != "en" or any(name in path.name for name in _EVERYDAY_ENGLISH)
            posts += [(json.loads(line)["text"], language, is_everyday) for line in taught_lines(path)]
    posts = random.Random(0).sample(posts, min(len(posts), _MOST_POSTS))

    texts = [text for text, _, _ in posts]
    counts = words.count_words(texts, plan.languages[0], plan.vocabulary.words)
    sentences = words.cleaned_sentences(texts, counts, plan.languages[0])
    everyday = defaultdict(list)
    for sentence, (_, language, is_everyday) in zip(sentences, posts, strict=True):
        if is_everyday:
            everyday[language].append(sentence)
    word2vec = words.train_word2vec(sentences)
    vocabulary = words.build_vocabulary(sentences, counts, word2vec, plan.languages[0], everyday, plan.vocabulary.terms)
    pieces = words.train_subwords(sentences, plan.vocabulary.pieces)

    folder.mkdir(exist_ok=True)
    write_encoder(folder, SubwordEncoder(Lexicon(vocabulary), pieces, {}))
    word2vec.save_word2vec_format(folder / "word2vec.bin", binary=True)
