"""Assigning posts to the topics that a learner has published."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from moodwire.kernels import Kernel
from moodwire.text.groups import LanguageGroup
from moodwire.text.word_table import Table, build_table, find, keys_of, short_hash
from moodwire.text.words import TERM, Words
from moodwire.topics.nearest import NO_SLOT, NearestTopic
from moodwire.topics.term_space import HEAVIEST, TermSpace

_32_BITS = 2**32 - 1


class TopicIndex:
    def __init__(self, ids: Sequence[int], profiles: csr_array, space: TermSpace) -> None:
        """`profiles` has a row for each id."""
        weights = space.weights()
        slots = np.union1d(np.flatnonzero(weights < HEAVIEST), profiles.indices)
        term_hashes = short_hash(keys_of([space.terms[slot] for slot in slots.tolist()]))
        self._slots = build_table(term_hashes, slots, slots, slots)
        self._nearest = NearestTopic(profiles, weights)
        self._ids: list[int | None] = [*ids, None]  # NO_TOPIC indexes the last

    def assign(self, words: Words) -> list[int | None]:
        terms = np.sort(words.owners << 32 | words.table[:, TERM])  # so that a text's repeats lie together
        slots = np.empty(len(terms), np.int64)
        offsets = np.zeros(len(words) + 1, np.int64)
        size = _distinct_slots(len(terms), terms, words.offsets, self._slots, slots, offsets)
        return [self._ids[row] for row in self._nearest(slots[:size], offsets).tolist()]

    def assign_groups(self, groups: Sequence[LanguageGroup]) -> list[int | None]:
        """In the order of the batch that the groups were made from."""
        topic_ids: list[int | None] = [None] * sum(len(group.texts) for group in groups)
        for group in groups:
            for place, topic_id in zip(group.places, self.assign(group.lexicon.words(group.texts)), strict=True):
                topic_ids[place] = topic_id
        return topic_ids


@Kernel
def _distinct_slots(terms: Any, term_offsets: Any, table: Table, slots: Any, offsets: Any) -> int:
    size = 0
    for text in range(len(offsets) - 1):
        previous = 0  # as a stop word's hash is
        for at in range(term_offsets[text], term_offsets[text + 1]):
            term = terms[at] & _32_BITS
            if term != previous:
                entry = find(table, term)
                slots[size] = table[1][entry] if entry else NO_SLOT
                size += 1
            previous = term
        offsets[text + 1] = size
    return size
