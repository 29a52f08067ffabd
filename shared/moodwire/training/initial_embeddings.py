"""What is known of each subword before the BiLSTM is trained, a row a subword."""

from collections.abc import Sequence

import numpy as np
from gensim.models import KeyedVectors

from moodwire.arrays import Floats, unit_rows
from moodwire.models.ngrams import BUCKETS
from moodwire.text.word_table import word_hash


def from_word2vec(pieces: Sequence[str], word2vec: KeyedVectors) -> Floats:
    centre = word2vec.vectors.mean(0)
    rows = [word2vec[piece] - centre if piece in word2vec else 0 * centre for piece in pieces]
    return unit_rows(np.array(rows)) * np.float32(np.sqrt(len(centre)))


def from_ngrams(pieces: Sequence[str], ngram_vectors: Floats) -> Floats:
    rows = ngram_vectors[[word_hash(piece) % BUCKETS for piece in pieces]]
    scaled: Floats = rows / rows.std()
    return scaled
