"""The rule by which a post belongs to a topic, for the learner and for the stream alike."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Floats, Ints
from moodwire.kernels import Kernel
from moodwire.topics.term_space import HEAVIEST

LEAST_SIMILARITY = 0.13
NO_TOPIC = -1
NO_SLOT = -1  # a term that is in no topic, and too rare to have a weight of its own


class NearestTopic:
    def __init__(self, profiles: csr_array, weights: Floats) -> None:
        """`profiles` has a row a topic, and `weights` has each slot's IDF."""
        by_slot = profiles.tocsc()
        self._profiles = (
            by_slot.indptr.astype(np.int32),
            by_slot.indices.astype(np.int32),
            by_slot.data.astype(np.float32),
        )
        self._weights = weights
        self._topics = profiles.shape[0]

    def __call__(self, slots: Ints, offsets: Ints) -> Ints:
        """For each post, given as its distinct terms: the row of the topic nearest by cosine, or NO_TOPIC."""
        nearest = np.empty(len(offsets) - 1, np.int64)
        arrays = slots.astype(np.int64, copy=False), offsets.astype(np.int64, copy=False)
        _find_nearest(2 * len(slots), *arrays, self._weights, self._profiles, np.zeros(self._topics), nearest)
        return nearest


@Kernel
def _find_nearest(slots: Any, offsets: Any, weights: Any, profiles: Any, products: Any, nearest: Any) -> int:
    slot_offsets, topics, strengths = profiles
    for post in range(len(nearest)):
        squared_length = 0.0
        best = NO_TOPIC
        best_product = 0.0
        for at in range(offsets[post], offsets[post + 1]):
            slot = slots[at]
            if slot == NO_SLOT:
                squared_length += HEAVIEST * HEAVIEST
                continue
            squared_length += weights[slot] * weights[slot]
            for place in range(slot_offsets[slot], slot_offsets[slot + 1]):
                topic = topics[place]
                products[topic] += weights[slot] * strengths[place]
                if products[topic] > best_product:
                    best = topic
                    best_product = products[topic]
        if best != NO_TOPIC:
            for topic in range(len(products)):
                products[topic] = 0
        nearest[post] = best if best_product >= LEAST_SIMILARITY * squared_length**0.5 else NO_TOPIC
    return 0
