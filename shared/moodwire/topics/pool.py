"""Posts as the learner holds them while they wait for a topic."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from moodwire.arrays import Ints
from moodwire.text.lexicon import Lexicon
from moodwire.text.vocabulary import SHARED_WIDTH
from moodwire.topics.nearest import Coarse
from moodwire.topics.term_space import SLOTS


class Wording(NamedTuple):
    text: str
    lexicon: Lexicon
    language: str | None


@dataclass
class Pool:
    """A row a post. It is never saved."""

    rows: csr_array  # 1 at the slot of each of its terms
    vectors: Coarse
    wordings: list[Wording]

    @classmethod
    def empty(cls) -> "Pool":
        return cls(csr_array((0, SLOTS), dtype=np.float32), np.zeros((0, SHARED_WIDTH), np.int8), [])

    def __add__(self, other: "Pool") -> "Pool":
        rows = vstack([self.rows, other.rows], format="csr")
        return Pool(rows, np.concatenate([self.vectors, other.vectors]), self.wordings + other.wordings)

    def take(self, posts: Ints) -> "Pool":
        return Pool(self.rows[posts], self.vectors[posts], [self.wordings[post] for post in posts.tolist()])

    def erase(self, texts: Collection[str]) -> None:
        """So that no name is taken from a deleted post."""
        self.wordings = [one._replace(text="") if one.text in texts else one for one in self.wordings]
