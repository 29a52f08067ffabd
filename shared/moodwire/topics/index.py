"""Assigning posts to the topics that a learner has published."""

from collections.abc import Sequence

import numpy as np

from moodwire.text.groups import LanguageGroup
from moodwire.text.lexicon import Lexicon
from moodwire.text.word_table import build_table, keys_of, short_hash
from moodwire.text.words import Words
from moodwire.topics.nearest import NearestTopic, post_vectors
from moodwire.topics.profiles import Profiles
from moodwire.topics.term_space import HEAVIEST, TermSpace
from moodwire.topics.terms import slots_of


class TopicIndex:
    def __init__(self, ids: Sequence[int], profiles: Profiles, space: TermSpace) -> None:
        """`profiles` has a row for each id."""
        slots = np.union1d(np.flatnonzero(space.weights() < HEAVIEST), profiles.terms.indices)
        term_hashes = short_hash(keys_of([space.terms[slot] for slot in slots.tolist()]))
        self._slots = build_table(term_hashes, slots, slots, slots)
        self._nearest = NearestTopic(profiles, space)
        self._ids: list[int | None] = [*ids, None]  # NO_TOPIC indexes the last

    def assign(self, lexicon: Lexicon, words: Words) -> list[int | None]:
        nearest = self._nearest(*slots_of(words, self._slots), post_vectors(lexicon, words))
        return [self._ids[row] for row in nearest.rows.tolist()]

    def assign_groups(self, groups: Sequence[LanguageGroup]) -> list[int | None]:
        """In the order of the batch that the groups were made from."""
        topic_ids: list[int | None] = [None] * sum(len(group.texts) for group in groups)
        for group in groups:
            found = self.assign(group.lexicon, group.lexicon.words(group.texts))
            for place, topic_id in zip(group.places, found, strict=True):
                topic_ids[place] = topic_id
        return topic_ids
