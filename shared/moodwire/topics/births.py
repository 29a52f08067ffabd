"""Finding new topics among the recent posts that belong to none."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, triu

from moodwire.arrays import Floats, Ints
from moodwire.topics.term_space import TermSpace, weighted_unit_rows

LEAST_POSTS = 4
_LEAST_BURST = 18.0  # how many times its everyday share a term must have before it is news
_LEAST_AFFINITY = 3.0  # how many times more often than by chance two terms must meet
_LEAST_POSTS_FOR_ONE_TERM = 25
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
    """Pairs of terms, likeliest first; a term paired with itself stands alone."""
    counts = np.bincount(waiting.indices, minlength=len(space.usual))
    common = np.flatnonzero(counts >= LEAST_POSTS)
    share = np.maximum(counts / max(waiting.shape[0], 1), space.frequency / max(space.posts, 1))[common]
    burst = share / space.usual[common]
    part = waiting[:, common]
    pairs = triu(part.T @ part).tocoo()
    a, b, together = pairs.row, pairs.col, pairs.data
    by_chance = counts[common][a] * counts[common][b] / max(waiting.shape[0], 1)
    ubiquitous = np.minimum(share[a], share[b]) * _LEAST_AFFINITY > 0.5  # such terms cannot beat chance
    related = (together >= LEAST_POSTS) & ((together >= _LEAST_AFFINITY * by_chance) | ubiquitous)
    alone = (together >= _LEAST_POSTS_FOR_ONE_TERM) & (burst[a] >= 3 * _LEAST_BURST)
    chosen = np.flatnonzero(np.where(a == b, alone, related & (np.maximum(burst[a], burst[b]) >= _LEAST_BURST)))
    chosen = chosen[np.lexsort((-together[chosen], a[chosen] == b[chosen]))]
    return list(zip(common[a[chosen]].tolist(), common[b[chosen]].tolist(), strict=True))
