"""Assigning posts to the topics that a learner has published."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from moodwire.features.tokens import TERM, Tokens
from moodwire.kernels import Kernel
from moodwire.text.word_table import build_table, find, keys_of, short_hash, word_hash
from moodwire.topics.term_space import HEAVIEST, TermSpace

LEAST_SIMILARITY = 0.13
_TARGET_TERMS = 3
# A share of everyday posts. A commoner word, such as "cancelled", seldom names what the feeling is about.
_RARE_ENOUGH = 3e-4
_32_BITS = 2**32 - 1


class TopicIndex:
    """`profiles` has a row a topic, with its terms in order of strength."""

    def __init__(self, ids: Sequence[int], profiles: csr_array, space: TermSpace) -> None:
        terms, weights, by_slot = space.terms, space.weights(), profiles.tocsc()
        # Any other term is in no topic, and too rare to have a weight of its own.
        used = np.union1d(np.flatnonzero(weights < HEAVIEST), profiles.indices)
        hashes = short_hash(keys_of([terms[slot] for slot in used.tolist()]))
        self._terms = build_table(hashes, used, by_slot.indptr[used], by_slot.indptr[used + 1]), weights
        self._profiles = by_slot.indices.astype(np.int32), by_slot.data.astype(np.float32)
        self._ids: list[int | None] = [*ids, None]
        self._target_hashes = np.zeros((len(ids), _TARGET_TERMS), np.int64)
        self._targets: list[list[str | None]] = [[None] * (_TARGET_TERMS + 1) for _ in self._ids]
        for row in range(len(ids)):
            leading = profiles.indices[profiles.indptr[row] : profiles.indptr[row + 1]][:_TARGET_TERMS]
            for rank, slot in enumerate(leading[space.usual[leading] < _RARE_ENOUGH]):
                self._target_hashes[row, rank], self._targets[row][rank] = word_hash(terms[slot]), space.spellings[slot]

    def assign(self, tokens: Tokens) -> tuple[list[int | None], list[str | None]]:
        terms = np.sort(tokens.owners << 32 | tokens.table[:, TERM])  # so that a text's repeats lie together
        found, sums = np.empty(2 * len(tokens), np.int64), np.zeros(len(self._target_hashes))
        _assign(
            len(terms), terms, tokens.offsets, self._terms, self._profiles, self._target_hashes.ravel(), sums, found
        )
        topics, ranks = found[0::2].tolist(), found[1::2].tolist()
        return [self._ids[t] for t in topics], [self._targets[t][rank] for t, rank in zip(topics, ranks, strict=True)]


@Kernel
def _assign(terms: Any, offsets: Any, known: Any, profiles: Any, targets: Any, sums: Any, found: Any) -> int:
    """For each text, the topic nearest by cosine or else -1, then the rank of the best of its targets there."""
    (table, weights), (topics, strengths) = known, profiles
    for text in range(len(offsets) - 1):
        squares, best, most, previous = 0.0, -1, 0.0, 0
        for at in range(offsets[text], offsets[text + 1]):
            term = terms[at] & _32_BITS
            if term != previous:
                entry, previous = find(table, term), term
                weight = weights[table[1][entry]] if entry else HEAVIEST
                squares += weight * weight
                for place in range(table[1][entry + 1] if entry else 0, table[1][entry + 2] if entry else 0):
                    topic = topics[place]
                    sums[topic] += weight * strengths[place]
                    if sums[topic] > most:
                        best, most = topic, sums[topic]
        if best >= 0:
            for topic in range(len(sums)):
                sums[topic] = 0
        found[2 * text], found[2 * text + 1] = -1, _TARGET_TERMS
        if best >= 0 and most >= LEAST_SIMILARITY * squares**0.5:
            found[2 * text] = best
            for at in range(offsets[text], offsets[text + 1]):
                for rank in range(found[2 * text + 1]):
                    if 0 != terms[at] & _32_BITS == targets[best * _TARGET_TERMS + rank]:
                        found[2 * text + 1] = rank
                        break
    return 0
