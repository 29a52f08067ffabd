"""What posts are held against: each topic's weighted terms, and its place among the word vectors."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Floats, unit_rows
from moodwire.topics.term_space import TermSpace, row_of_each, strongest, weighted_unit_rows

# By the part of a topic's main terms that are places:
LOCATED = 0.06  # it happens somewhere
ABOUT_PLACES = 0.8  # the places are its subject

_MAIN_TERMS = 20
_CENTRE_POWER = 0.7
_OWN_TERM_GAIN = 1.3
_OWN_TERM_SHARE, _OWN_TERM_POSTS = 0.01, 3  # of the stream, and at least: with so many posts it has half its strength
_RELATED_POSTS, _RELATED_NOVELTY = 4, 0.3  # what a term needs before LSI may relate it to a topic
_LSI_GAIN = 1.0
_LEAST_STRENGTH = 0.03


@dataclass
class Profiles:
    """A row a topic."""

    terms: csr_array
    centres: Floats
    masses: Floats
    place_shares: Floats

    @classmethod
    def of(cls, counts: csr_array, masses: Floats, space: TermSpace, lsi_basis: Floats | None = None) -> "Profiles":
        main = main_terms(counts, space)
        terms = main.maximum(_own_terms(counts, space))
        if lsi_basis is not None:
            terms = terms.maximum(_related_terms(main, space, lsi_basis))
        # A topic of everyday words has weak terms, and its centre must pull no harder than they do.
        lengths = np.sqrt(main.power(2).sum(1))
        centres = unit_rows(main @ space.vectors) * lengths[:, None] ** _CENTRE_POWER
        return cls(terms, centres.astype(np.float32), masses, place_shares(main, space))


def main_terms(counts: csr_array, space: TermSpace) -> csr_array:
    """A row a topic: its TF-IDF, strongest term first.

    Everyday words are weakened after scaling to unit length, so that they alone draw no post in.
    """
    weighted = weighted_unit_rows(counts, space.weights())
    weighted.data *= space.novelty()[weighted.indices]
    return strongest(weighted, _MAIN_TERMS)


def place_shares(main: csr_array, space: TermSpace) -> Floats:
    squares = main.power(2)
    return np.asarray(squares @ space.is_place / np.maximum(squares.sum(1), 1e-9), np.float32)


def _own_terms(counts: csr_array, space: TermSpace) -> csr_array:
    """Much-used terms that hardly occur elsewhere. A broad topic has many, each with too small a part in its TF-IDF."""
    posts, slots = counts.data, counts.indices
    precision = posts / np.maximum(space.frequency[slots], np.maximum(posts, 1e-9))
    support = posts / (posts + _OWN_TERM_SHARE * space.posts + _OWN_TERM_POSTS)
    strengths = _OWN_TERM_GAIN * precision * support * space.novelty()[slots] ** 2
    kept = strengths >= _LEAST_STRENGTH
    return csr_array((strengths[kept], (row_of_each(counts)[kept], slots[kept])), counts.shape, np.float32)


def _related_terms(main: csr_array, space: TermSpace, basis: Floats) -> csr_array:
    """A topic as LSI rebuilds it, which adds the terms that the stream uses together with its own."""
    novelty = space.novelty()
    slots = np.flatnonzero((space.frequency >= _RELATED_POSTS) & (novelty > _RELATED_NOVELTY))
    strengths = (main @ basis) @ (basis[slots].T * (_LSI_GAIN * novelty[slots]))
    topics, columns = np.nonzero(strengths >= _LEAST_STRENGTH)
    return csr_array((strengths[topics, columns], (topics, slots[columns])), main.shape, np.float32)
