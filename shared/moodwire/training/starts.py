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


def principal_components(matrix: Floats, count: int) -> Floats:
    """Half-whitened, so that the first few directions do not drown the rest."""
    centred = matrix - matrix.mean(0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    components = centred @ directions[:, -count:] / variances[-count:] ** 0.25
    scaled: Floats = (components / components.std()).astype(np.float32)
    return scaled
