"""Finding new topics among the recent posts that belong to none."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, triu

from moodwire.arrays import Floats, Ints
from moodwire.topics.term_space import TermSpace, weighted_unit_rows

LEAST_POSTS = 4
_LEAST_BURST = 14.0  # how many times its everyday share a term must have before it is news
_LEAST_AFFINITY = 3.0  # how many times more often than by chance two terms must meet
_LEAST_POSTS_FOR_ONE_TERM = 25
_LEAST_BURST_FOR_ONE_TERM = 3 * _LEAST_BURST
_LEAST_COHESION = 0.35


def new_groups(waiting: csr_array, space: TermSpace, weights: Floats) -> Iterator[Ints]:
    """Disjoint groups of rows, each gathered round terms that are bursting together.

    Chatter has dense groups too ("happy birthday"), but no more of them than on any other day.
    """
    by_term, vectors = waiting.tocsc(), weighted_unit_rows(waiting, weights)
    free = np.ones(waiting.shape[0], bool)
    for first, second in _seeds(waiting, space):
        having = [by_term.indices[by_term.indptr[slot] : by_term.indptr[slot + 1]] for slot in (first, second)]
        members = np.intersect1d(having[0], having[1], assume_unique=True)
        members = members[free[members]]
        least = _LEAST_POSTS_FOR_ONE_TERM if first == second else LEAST_POSTS
        if len(members) < least:
            continue
        shared = np.bincount(waiting[members].indices, minlength=len(weights))
        centre = np.where(shared > 1, shared * weights, 0).astype(np.float32)
        members = np.flatnonzero(free & (vectors @ centre >= _LEAST_COHESION * np.linalg.norm(centre)))
        if len(members) >= LEAST_POSTS:
            free[members] = False
            yield members


def _seeds(waiting: csr_array, space: TermSpace) -> list[tuple[int, int]]:
    """Pairs of slots, likeliest first; a slot paired with itself stands alone."""
    posts = max(waiting.shape[0], 1)
    all_counts = np.bincount(waiting.indices, minlength=len(space.usual))
    slots = np.flatnonzero(all_counts >= LEAST_POSTS)
    counts = all_counts[slots]
    share = np.maximum(counts / posts, space.frequency[slots] / max(space.posts, 1))
    burst = share / space.usual[slots]

    occurrences = waiting[:, slots]
    pairs = triu(occurrences.T @ occurrences).tocoo()
    first, second, together = pairs.row, pairs.col, pairs.data
    is_one_term = first == second

    beats_chance = together >= _LEAST_AFFINITY * counts[first] * counts[second] / posts
    cannot_beat_chance = np.minimum(share[first], share[second]) * _LEAST_AFFINITY > 0.5  # both are everywhere
    is_bursting = np.maximum(burst[first], burst[second]) >= _LEAST_BURST
    seeds_as_a_pair = (together >= LEAST_POSTS) & (beats_chance | cannot_beat_chance) & is_bursting
    seeds_alone = (together >= _LEAST_POSTS_FOR_ONE_TERM) & (burst[first] >= _LEAST_BURST_FOR_ONE_TERM)

    chosen = np.flatnonzero(np.where(is_one_term, seeds_alone, seeds_as_a_pair))
    chosen = chosen[np.lexsort((-together[chosen], is_one_term[chosen]))]
    return list(zip(slots[first[chosen]].tolist(), slots[second[chosen]].tolist(), strict=True))
