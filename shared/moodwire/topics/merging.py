"""Which topics are one: by their terms, by LSI, or by word vectors."""

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Bools, Floats, Ints, unit_rows
from moodwire.topics.profiles import LOCATED, place_shares
from moodwire.topics.term_space import SLOTS, TermSpace, weighted_unit_rows

_SAME_TERMS = 0.45
_SAME_IN_LSI = 0.38
_SAME_IN_MEANING = 0.75
_OVERLAP_IN_MEANING = 0.3
_SAME_PLACE = 0.66
_LEAST_OVERLAP = 0.08
_LARGE_SHARE = 0.1  # of the stream. Beside a smaller topic LSI counts for less, having seen few of its posts


def overlaps(main: csr_array, space: TermSpace) -> Floats:
    """The cosine of each two topics' main terms, or 0 if they are in different places: two floods are two topics."""
    profiles = _unit_length(main)
    cosines: Floats = (profiles @ profiles.T).toarray()
    located = np.flatnonzero(place_shares(main, space) > LOCATED)
    places = unit_rows(profiles[located].multiply(space.is_place) @ space.vectors)
    cosines[np.ix_(located, located)] *= places @ places.T >= _SAME_PLACE
    return cosines


def merge_targets(main: csr_array, shares: Floats, space: TermSpace, lsi_terms: Floats | None, stays: Bools) -> Ints:
    """For each topic, the row of the older one that it joins, or its own.

    `shares` are the topics' parts of the stream, and `stays` marks those that join none.
    """
    profiles, all_overlaps = _unit_length(main), np.triu(overlaps(main, space), 1)
    olders, youngers = np.nonzero((all_overlaps > _LEAST_OVERLAP) & ~stays)
    overlap = all_overlaps[olders, youngers]

    # Any two topics of an airline share "flight". What tells is whether their other terms belong together.
    difference = profiles[olders] - profiles[youngers]
    only_older, only_younger = difference.maximum(0), (-difference).maximum(0)

    def similarity_of_the_rest(term_vectors: Floats) -> Floats:
        cosines: Floats = (unit_rows(only_older @ term_vectors) * unit_rows(only_younger @ term_vectors)).sum(1)
        return cosines

    in_meaning = similarity_of_the_rest(space.vectors) + _OVERLAP_IN_MEANING * overlap
    kinship = np.maximum(overlap / _SAME_TERMS, in_meaning / _SAME_IN_MEANING)  # over 1, they merge
    if lsi_terms is not None:
        share = np.maximum(shares[olders], shares[youngers])
        trust = np.sqrt(np.minimum(share / _LARGE_SHARE, 1))
        kinship = np.maximum(kinship, trust * (overlap + similarity_of_the_rest(lsi_terms)) / _SAME_IN_LSI)

    into = np.arange(len(shares))
    has_grown = np.zeros(len(shares), bool)
    for pair in np.argsort(-kinship, kind="stable")[: (kinship > 1).sum()]:
        older, younger = olders[pair], youngers[pair]
        # No chains: a merged pair is compared afresh in the next update.
        if into[older] == older and into[younger] == younger and not has_grown[younger]:
            into[younger] = older
            has_grown[older] = True
    return into


def _unit_length(main: csr_array) -> csr_array:
    return weighted_unit_rows(main, np.ones(SLOTS, np.float32))
