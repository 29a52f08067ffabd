"""Assigning posts to the topics that a learner has published."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Floats, Ints
from moodwire.features.tokens import TERM, Tokens
from moodwire.text.word_table import keys_of, short_hash, word_hash
from moodwire.topics.term_space import HEAVIEST, TermSpace

LEAST_SIMILARITY = 0.13
_TARGET_TERMS = 3
# A share of everyday posts. A commoner word, such as "cancelled", seldom names what the feeling is about.
_RARE_ENOUGH = 3e-4


def nearest(similarity: Floats) -> Ints:
    """For each row its best column, or -1 if none is near enough."""
    if not similarity.shape[1]:
        return np.full(len(similarity), -1)
    return np.where(similarity.max(1) >= LEAST_SIMILARITY, similarity.argmax(1), -1)


class TopicIndex:
    """`profiles` has a row a topic, with its terms in order of strength."""

    def __init__(self, ids: Sequence[int], profiles: csr_array, space: TermSpace) -> None:
        terms, weights = space.terms, space.weights()
        used = np.union1d(np.flatnonzero(weights < HEAVIEST), profiles.indices)
        hashes = short_hash(keys_of([terms[slot] for slot in used.tolist()])).astype(np.uint32)
        used = used[np.argsort(hashes)]
        # One more column takes every term that is in no topic and too rare to have a weight of its own.
        self._hashes = np.append(np.sort(hashes), np.uint32(2**32 - 1))
        self._weights = np.append(weights[used], np.float32(HEAVIEST))
        self._by_term = csr_array(
            profiles[:, np.append(used, 0)].T.multiply(np.append(np.ones(len(used)), 0)[:, None]), dtype=np.float32
        )
        self._ids: list[int | None] = [*ids, None]
        self._target_hashes = np.zeros((len(ids) + 1, _TARGET_TERMS), np.uint32)
        self._targets: list[list[str | None]] = [[None] * (_TARGET_TERMS + 1) for _ in self._ids]
        for row in range(len(ids)):
            leading = profiles.indices[profiles.indptr[row] : profiles.indptr[row + 1]][:_TARGET_TERMS]
            for rank, slot in enumerate(leading[space.usual[leading] < _RARE_ENOUGH]):
                self._target_hashes[row, rank], self._targets[row][rank] = word_hash(terms[slot]), space.spellings[slot]

    def assign(self, tokens: Tokens) -> tuple[list[int | None], list[str | None]]:
        rows = np.flatnonzero(tokens.table[:, TERM])
        distinct = np.unique(tokens.owners[rows] << 32 | tokens.table[rows, TERM])
        owners, hashes = distinct >> 32, distinct.astype(np.uint32)
        columns = self._hashes.searchsorted(hashes)
        columns[self._hashes[columns] != hashes] = len(self._hashes) - 1
        weights = self._weights[columns]
        norms = np.sqrt(np.bincount(owners, weights * weights, len(tokens)), dtype=np.float32)
        offsets = owners.searchsorted(np.arange(len(tokens) + 1))
        posts = csr_array((weights / norms[owners], columns, offsets), shape=(len(tokens), len(self._hashes)))
        topics = nearest((posts @ self._by_term).toarray())

        places, ranks = np.nonzero(self._target_hashes[topics[owners]] == hashes[:, None])
        best = np.full(len(tokens), _TARGET_TERMS)
        np.minimum.at(best, owners[places], ranks)
        chosen = topics.tolist()
        return [self._ids[t] for t in chosen], [self._targets[t][r] for t, r in zip(chosen, best.tolist(), strict=True)]
