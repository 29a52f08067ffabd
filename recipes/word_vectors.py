"""A shipped model's word vectors. They start from a sentence encoder's, and Word2vec trains those that it barely knows.

Every language is put in the space of the English encoder, so that a word lies near its translations.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from gensim.models import Word2Vec
from transformers import AutoTokenizer

from moodwire.arrays import Bools, Floats, unit_rows
from moodwire.posts.batches import batched
from moodwire.text.lexicon import Lexicon
from moodwire.text.vocabulary import SHARED_WIDTH, Vocabulary
from recipes.plans import ENGLISH
from recipes.pretrained import principal_components, sentence_vectors

_ANCHORS = 10_000  # English terms that both encoders read, to learn the map from one to the other
_RIDGE = 0.1
_START_LENGTH = 2.0  # about that of a trained Word2vec vector
_PLACE_SIMILARITY = 0.33
_MAPPED_PLACE_SIMILARITY = 0.42  # the map blurs vectors, which brings them all nearer to a mean
_PLACES = """london paris tokyo chicago seattle denver toronto sydney dublin madrid mumbai atlanta houston portland
    vancouver melbourne glasgow leeds berlin rome moscow delhi lagos miami detroit nashville omaha tucson ottawa
    auckland ohio florida california iowa kansas oregon utah arkansas georgia ontario quebec tasmania scotland wales
    yorkshire germany brazil india kenya france mexico japan nigeria spain canada norway peru nyc nj uk usa"""
_NEAR_PLACES = """home school college university city town state country county area region place beach street stadium
    airport hotel park earthquake flood storm fire weather war election football festival north south local october
    morning"""


def with_shared_vectors(
    vocabulary: Vocabulary, encoder: str, english_terms: Sequence[str], texts: Sequence[str]
) -> Vocabulary:
    """`english_terms` are the English model's. Their principal components are the space."""
    terms = vocabulary.terms
    english = unit_rows(principal_components(sentence_vectors(english_terms, ENGLISH.sentence_encoder), SHARED_WIDTH))
    start, least = english, _PLACE_SIMILARITY
    if encoder != ENGLISH.sentence_encoder:
        anchors = sentence_vectors(english_terms[:_ANCHORS], encoder)
        anchors = anchors - anchors.mean(0)
        gram = anchors.T @ anchors + _RIDGE * np.eye(anchors.shape[1])
        mapped = sentence_vectors(terms, encoder) @ np.linalg.solve(gram, anchors.T @ english[:_ANCHORS])
        start = unit_rows((mapped - mapped.mean(0)).astype(np.float32))
        least = _MAPPED_PLACE_SIMILARITY

    # The encoder reads a word that it lacks in pieces, and so goes by its spelling.
    tokens = AutoTokenizer.from_pretrained(encoder)(terms, add_special_tokens=False)["input_ids"]
    is_in_pieces = np.array([len(own) > 1 for own in tokens])
    vectors = _trained(start, is_in_pieces, Lexicon(vocabulary), texts)

    means = np.array([english[np.isin(english_terms, listed.split())].mean(0) for listed in (_PLACES, _NEAR_PLACES)])
    to_places, to_others = unit_rows(means) @ start.T
    places = frozenset(compress(terms, to_places > np.maximum(to_others, least)))
    return replace(vocabulary, vectors=vectors, in_shared_space=True, places=places)


def _trained(start: Floats, is_free: Bools, lexicon: Lexicon, texts: Sequence[str]) -> Floats:
    """Word2vec from `start`. Only the free terms move, so the others hold the space in place."""
    terms = lexicon.vocabulary.terms
    known = frozenset(terms)
    posts = (words for batch in batched(texts) for words in lexicon.terms(batch))
    sentences = [[term for _, term in words if term in known] for words in posts]
    model = Word2Vec(vector_size=SHARED_WIDTH, sg=1, window=5, min_count=1, sample=2e-4, workers=1)
    model.build_vocab([terms, *sentences])
    rows = [model.wv.get_index(term) for term in terms]
    model.wv.vectors[rows] = model.syn1neg[rows] = start * _START_LENGTH
    model.wv.vectors_lockf = np.zeros(len(terms), np.float32)
    model.wv.vectors_lockf[rows] = is_free
    model.train(sentences, total_examples=len(sentences), epochs=3)
    moves = model.wv.vectors[rows] / _START_LENGTH - start
    moves[is_free] -= moves[is_free].mean(0)  # every rare word drifts one way, which says nothing of it
    return unit_rows(start + moves)
