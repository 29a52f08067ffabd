"""The rule by which a post belongs to a topic, for the learner and for the stream alike.

Its similarity is the cosine of its TF-IDF with the topic's profile, plus a part for the cosine of their word vectors.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moodwire.arrays import Bools, Floats, Ints
from moodwire.kernels import Kernel
from moodwire.text.lexicon import Lexicon
from moodwire.text.vocabulary import SHARED_WIDTH
from moodwire.text.words import Words
from moodwire.topics.profiles import ABOUT_PLACES, LOCATED, Profiles
from moodwire.topics.term_space import HEAVIEST, TermSpace
from moodwire.topics.terms import NO_SLOT

LEAST_SIMILARITY = 0.13
FIRM_SIMILARITY = 0.22
VECTOR_GAIN = 0.3
CHANCE_COSINE = 0.15
PADDING = 100.0  # added to a post's squared length, or a post of one word would be the nearest of all
SIZE_POWER = 0.15  # among the topics that are near enough, the larger has the edge
ELSEWHERE = 0.6  # what is left of the similarity when the post names only other places than the topic's
NO_TOPIC = -1

_STEPS = 127  # vectors are multiplied as small integers, which is quick and exact
_SUBJECT, _PLACE = 1, 2  # the kinds of term, as bits

Coarse = NDArray[np.int8]


class Nearest(NamedTuple):
    rows: Ints  # of each post's topic, or NO_TOPIC
    are_firm: Bools  # a post that is not does not teach its topic, and may yet found another


def post_vectors(lexicon: Lexicon, words: Words) -> Coarse:
    """Zero unless they are in the shared space: vectors learnt from one user's few texts would mislead."""
    if not lexicon.vocabulary.in_shared_space:
        return np.zeros((len(words), SHARED_WIDTH), np.int8)
    return _coarse(lexicon.vectors(words))


class NearestTopic:
    def __init__(self, profiles: Profiles, space: TermSpace) -> None:
        by_slot = profiles.terms.tocsc()
        self._by_slot = (by_slot.indptr.astype(np.int32), by_slot.indices.astype(np.int32), by_slot.data.astype("f4"))
        self._slots = (space.weights(), space.is_place.copy())
        edges = (profiles.masses**SIZE_POWER).astype(np.float32)
        self._topics = (_coarse(profiles.centres).ravel(), edges, profiles.place_shares)

    def __call__(self, slots: Ints, offsets: Ints, vectors: Coarse) -> Nearest:
        """A post is given as its distinct terms and its vector."""
        nearest = Nearest(np.empty(len(vectors), np.int64), np.zeros(len(vectors), np.bool_))
        posts = slots.astype(np.int64, copy=False), offsets.astype(np.int64, copy=False), vectors.ravel()
        topics = len(self._topics[1])
        scratch = np.zeros(topics), np.zeros(topics, np.int64), np.empty(topics, np.int64)
        _find_nearest(20 * len(slots), posts, self._slots, self._by_slot, self._topics, scratch, tuple(nearest))
        return nearest


def _coarse(vectors: Floats) -> Coarse:
    return np.rint(vectors * _STEPS).astype(np.int8)


def _cosine(vectors: Any, post: int, centres: Any, topic: int) -> float:
    vector = vectors[post * SHARED_WIDTH : (post + 1) * SHARED_WIDTH]
    centre = centres[topic * SHARED_WIDTH : (topic + 1) * SHARED_WIDTH]
    total = 0
    for column in range(SHARED_WIDTH):
        total += vector[column] * centre[column]
    return total / (_STEPS * _STEPS)


def _add_products(posts: Any, post: int, of_slots: Any, by_slot: Any, scratch: Any) -> tuple[int, float, int]:
    """Lists the topics that share a term with the post. Gives how many, the post's length and its kinds of term."""
    slots, offsets, _ = posts
    weights, is_place = of_slots
    slot_offsets, topics, strengths = by_slot
    products, kinds_shared, touched = scratch
    count = kinds = 0
    squared_length = PADDING
    for at in range(offsets[post], offsets[post + 1]):
        slot = slots[at]
        if slot == NO_SLOT:
            squared_length += HEAVIEST * HEAVIEST
            continue
        squared_length += weights[slot] * weights[slot]
        kind = _PLACE if is_place[slot] else _SUBJECT
        kinds |= kind
        for entry in range(slot_offsets[slot], slot_offsets[slot + 1]):
            topic = topics[entry]
            if products[topic] == 0:
                touched[count] = topic
                count += 1
                kinds_shared[topic] = 0
            products[topic] += weights[slot] * strengths[entry]
            kinds_shared[topic] |= kind
    return count, squared_length**0.5, kinds


@Kernel
def _find_nearest(posts: Any, of_slots: Any, by_slot: Any, of_topics: Any, scratch: Any, nearest: Any) -> int:
    centres, edges, place_shares = of_topics
    products, kinds_shared, touched = scratch
    rows, are_firm = nearest
    for post in range(len(rows)):
        count, length, kinds = _add_products(posts, post, of_slots, by_slot, scratch)
        rows[post] = NO_TOPIC
        best = 0.0
        for topic in touched[:count]:
            similarity = products[topic] / length
            products[topic] = 0
            # A place alone says where a post is from, not what it is about.
            if kinds_shared[topic] & _SUBJECT or place_shares[topic] > ABOUT_PLACES:
                similarity += VECTOR_GAIN * max(_cosine(posts[2], post, centres, topic) - CHANCE_COSINE, 0.0)
                is_elsewhere = place_shares[topic] > LOCATED and kinds & _PLACE > kinds_shared[topic] & _PLACE
                if is_elsewhere:
                    similarity *= ELSEWHERE
                if similarity >= LEAST_SIMILARITY and similarity * edges[topic] > best:
                    best = similarity * edges[topic]
                    rows[post] = topic
                    are_firm[post] = similarity >= FIRM_SIMILARITY and not is_elsewhere
    return 0
