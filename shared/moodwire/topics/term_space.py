"""A fixed number of slots for the terms of an endless stream, with streaming TF-IDF."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Floats, Ints, offsets_of
from moodwire.text.lexicon import Lexicon
from moodwire.text.vocabulary import SHARED_WIDTH

SLOTS = 16_384  # fixed, because gensim's LSI cannot grow
HEAVIEST = 5.2  # a typo is rarer than any keyword, and must not outweigh it
_PRIOR_POSTS = 1_000
_FULL_BURST = 45.0
_LEAST_NOVELTY = 0.15


class TermSpace:
    def __init__(self) -> None:
        self.slots: dict[str, int] = {}
        self.terms = [""] * SLOTS
        self.spellings = [""] * SLOTS
        self._spelling_lead = [0] * SLOTS
        self.usual = np.zeros(SLOTS, np.float32)  # the share of everyday posts that have the term
        self.frequency = np.zeros(SLOTS, np.float32)
        self.posts = 0.0
        self.tenants = np.zeros(SLOTS, np.uint16)  # how many terms each slot has had, which dates a saved LSI
        self.is_place = np.zeros(SLOTS, np.bool_)
        self.vectors = np.zeros((SLOTS, SHARED_WIDTH), np.float32)  # not saved, since the lexicons have them
        self._lexicons_met: set[Lexicon] = set()

    def admit(self, terms: Iterable[str], protected: Ints) -> Ints:
        """Gives new terms the slots of the rarest old ones, and says which slots changed hands."""
        terms = list(terms)
        new = [term for term in terms if term not in self.slots]
        worth = self.frequency.copy()
        worth[protected] = np.inf
        worth[[self.slots[term] for term in terms if term in self.slots]] = np.inf
        room = min(np.isfinite(worth).sum(), SLOTS // 2)
        taken = np.argsort(worth, kind="stable")[: min(len(new), room)]
        for slot, term in zip(taken.tolist(), new, strict=False):
            self.place(slot, term, term)
        self._vacate(taken)
        return taken

    def erase(self, words: Collection[str]) -> Ints:
        """Frees the slots of the terms that are spelt so, and says which they were."""
        freed = [slot for slot, spelling in enumerate(self.spellings) if spelling in words]
        for slot in freed:
            del self.slots[self.terms[slot]]
            self.terms[slot] = self.spellings[slot] = ""
        self._vacate(np.array(freed, np.int64))
        return np.array(freed, np.int64)

    def _vacate(self, slots: Ints) -> None:
        for of_slots in (self.frequency, self.usual, self.is_place, self.vectors):
            of_slots[slots] = 0
        self.tenants[slots] += 1

    def look_up(self, lexicon: Lexicon, terms: Iterable[str]) -> None:
        """Takes these terms' vectors from a lexicon and, on first meeting it, those of all the terms that lack one."""
        if not lexicon.vocabulary.in_shared_space:
            return
        if lexicon not in self._lexicons_met:
            self._lexicons_met.add(lexicon)
            terms = [*terms, *(self.terms[slot] for slot in np.flatnonzero(~self.vectors.any(1)).tolist())]
        known = [term for term in terms if lexicon.knows(term)]
        slots = [self.slots[term] for term in known]
        self.vectors[slots] = lexicon.term_vectors(known)
        self.is_place[slots] = [term in lexicon.vocabulary.places for term in known]

    def place(self, slot: int, term: str, spelling: str) -> None:
        self.slots.pop(self.terms[slot], None)
        self.slots[term] = slot
        self.terms[slot] = term
        self.spellings[slot] = spelling
        self._spelling_lead[slot] = 0

    def note_usage(self, by_language: Sequence[tuple[Lexicon, Sequence[Collection[str]]]]) -> None:
        """Takes the terms of the posts that are about to be observed, with each language's lexicon.

        A term's usual share comes from the languages that use it, each by its part of the stream. "gente" is no news
        in Spanish, though English has never heard of it, and news in a small language is not drowned by a large one.
        """
        all_posts = sum(len(posts) for _, posts in by_language)
        uses = np.zeros(SLOTS)
        usual = np.zeros(SLOTS)
        for lexicon, posts in by_language:
            counts = Counter(term for post in posts for term in post if term in self.slots)
            slots = [self.slots[term] for term in counts]
            self.look_up(lexicon, counts)
            uses[slots] += list(counts.values())
            usual[slots] += [lexicon.usual_share(term) * len(posts) / all_posts for term in counts]
        used = np.flatnonzero(uses)
        earlier_uses = self.frequency[used].astype(np.float64)
        self.usual[used] = (earlier_uses * self.usual[used] + uses[used] * usual[used]) / (earlier_uses + uses[used])

    def observe(self, posts: Sequence[dict[str, str]], decay: float) -> csr_array:
        """Counts posts, each a mapping of its terms to their spellings, and gives them as 0/1 rows."""
        rows = []
        for post in posts:
            row = []
            for term, spelling in post.items():
                if (slot := self.slots.get(term)) is not None:
                    row.append(slot)
                    # A majority vote in constant space: names should say "cancelled" if posts do.
                    if not self._spelling_lead[slot]:
                        self.spellings[slot] = spelling
                    self._spelling_lead[slot] += 1 if spelling == self.spellings[slot] else -1
            rows.append(row)
        slots = np.array([slot for row in rows for slot in row], np.int64)
        self.frequency = self.frequency * np.float32(decay) + np.bincount(slots, minlength=SLOTS).astype(np.float32)
        self.posts = self.posts * decay + len(posts)
        offsets = offsets_of(np.array([len(row) for row in rows], np.int64))
        return csr_array((np.ones(len(slots), np.float32), slots, offsets), shape=(len(rows), SLOTS))

    def weights(self) -> Floats:
        """IDF in this stream, leaning on everyday usage while the stream is young."""
        share = (self.frequency + _PRIOR_POSTS * self.usual) / (self.posts + _PRIOR_POSTS)
        weights: Floats = np.clip(-np.log(np.maximum(share, 1e-9)), 0.3, HEAVIEST).astype(np.float32)
        return weights

    def novelty(self) -> Floats:
        """Up to 1 for a term that the stream uses far more than everyday posts do."""
        burst = (self.frequency + 1e-3) / (max(self.posts, 1) * np.maximum(self.usual, 1e-9))
        novelty: Floats = np.clip(np.log(burst) / np.log(_FULL_BURST), _LEAST_NOVELTY, 1).astype(np.float32)
        return novelty


def row_of_each(matrix: csr_array) -> Ints:
    """For each stored entry, its row."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def weighted_unit_rows(matrix: csr_array, weights: Floats) -> csr_array:
    values = matrix.data * weights[matrix.indices]
    owners = row_of_each(matrix)
    norms = np.sqrt(np.bincount(owners, values * values, matrix.shape[0]))
    scaled = (values / np.maximum(norms, 1e-9)[owners]).astype(np.float32)
    # A copy, since scipy sorts indices in place.
    return csr_array((scaled, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)


def strongest(matrix: csr_array, count: int) -> csr_array:
    """Each row's largest positive entries only, largest first."""
    owners = row_of_each(matrix)
    order = np.lexsort((matrix.indices, -matrix.data, owners))
    kept = order[(np.arange(len(order)) - matrix.indptr[owners] < count) & (matrix.data[order] > 0)]
    offsets = offsets_of(np.bincount(owners[kept], minlength=matrix.shape[0]))
    return csr_array((matrix.data[kept], matrix.indices[kept], offsets), shape=matrix.shape)
