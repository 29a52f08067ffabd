"""What a topic learner knows, and its snapshot. Topics are kept in term space, because LSI's axes swap and flip."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Bools, Floats, Ints
from moodwire.packing import pack, unpack, version_of
from moodwire.text.lexicon import Lexicon
from moodwire.topics.index import TopicIndex
from moodwire.topics.term_space import SLOTS, TermSpace, row_of_each, strongest, weighted_unit_rows
from moodwire.topics.topic import TRENDING, Description, Topic

FORMAT_VERSION = 2  # 1 lacks the usual shares
TERMS_KEPT = 96
_PROFILE_TERMS = 20
_SHOWN_TERMS = 10
_NAME_TERMS = 3
_NAME_STRENGTH = 0.3
_YOUTH = 0.1  # half-lives
# A word of one post alone is neither shown nor saved, so nothing of it outlives that post.
_ONE_POST = 1.0
_FADING_MASS = 3.0  # below this, even a topic's main words would seem to be one post's


@dataclass
class TopicState:
    space: TermSpace
    topics: list[Topic]  # oldest first
    counts: csr_array  # [topic, slot]: its posts that have the term
    next_id: int = 1
    clock: float = 0
    recent_posts: float = 0
    cursor: int = 0  # the owner's place in its stream

    @classmethod
    def empty(cls) -> "TopicState":
        return cls(TermSpace(), [], csr_array((0, SLOTS), dtype=np.float32))

    def age(self, half_lives: float, recent_half_lives: float, new_posts: int) -> None:
        self.clock += half_lives
        self.counts.data *= 0.5**half_lives
        self.recent_posts = self.recent_posts * 0.5**recent_half_lives + new_posts
        for topic in self.topics:
            topic.mass *= 0.5**half_lives
            topic.recent_mass *= 0.5**recent_half_lives

    def add(self, rows: csr_array, topics: Ints) -> None:
        """Adds each row to the topic at that place, unless the place is -1."""
        self.counts = self.counts + self._gathering(topics) @ rows
        for topic, posts in zip(self.topics, np.bincount(topics[topics >= 0]).tolist(), strict=False):
            topic.mass += posts
            topic.recent_mass += posts

    def combine(self, into: Ints) -> None:
        self.counts = self._gathering(into) @ self.counts
        moved = into != np.arange(len(into))
        for place in np.flatnonzero(moved):
            self.topics[into[place]].mass += self.topics[place].mass
            self.topics[into[place]].recent_mass += self.topics[place].recent_mass
        self.keep(np.flatnonzero(~moved))

    def keep(self, places: Ints) -> None:
        self.topics, self.counts = [self.topics[place] for place in places], self.counts[places]

    def profiles(self) -> csr_array:
        """A row a topic: its TF-IDF, strongest term first.

        Everyday words are weakened after scaling to unit length, so that they alone draw no post in.
        """
        weighted = weighted_unit_rows(self.counts, self.space.weights())
        weighted.data *= self.space.novelty()[weighted.indices]
        return strongest(weighted, _PROFILE_TERMS)

    def index(self) -> TopicIndex:
        return TopicIndex([topic.id for topic in self.topics], self.profiles(), self.space)

    def describe(self, places: Iterable[int], *, live: bool) -> list[Description]:
        places = list(places)
        if not places:
            return []
        profiles = self.profiles()
        if profiles.nnz:
            profiles.data *= self.counts[row_of_each(profiles), profiles.indices] > _ONE_POST
        described = []
        for place in places:
            topic = self.topics[place]
            own = slice(profiles.indptr[place], profiles.indptr[place + 1])
            name, terms = self._wording(profiles.indices[own], profiles.data[own])
            if topic.mass < _FADING_MASS:
                name, terms = "", []
            described.append(Description(topic.id, name, terms, live, self._trend(topic) if live else 0))
        return described

    def _wording(self, slots: Ints, strengths: Floats) -> tuple[str, list[str]]:
        """A name and the terms to show."""
        terms = [self.space.spellings[slot] for slot in slots[strengths > 0][:_SHOWN_TERMS]]
        strong_terms = int((strengths >= _NAME_STRENGTH * strengths.max(initial=0)).sum())
        return " ".join(terms[: min(strong_terms, _NAME_TERMS)]), terms

    def _trend(self, topic: Topic) -> float:
        recent_share = topic.recent_mass / max(self.recent_posts, 1)
        usual_share = topic.mass / max(self.space.posts, 1)
        trend = recent_share / max(usual_share, 1e-9)
        is_too_young_to_compare = self.clock - topic.born < _YOUTH
        return max(trend, TRENDING) if is_too_young_to_compare and trend > 0.9 else trend

    def to_bytes(self) -> bytes:
        space, counts = self.space, self.counts
        is_shared = space.frequency > _ONE_POST
        header = {
            "terms": _blank_unless(is_shared, space.terms),
            "spellings": _blank_unless(is_shared, space.spellings),
            "posts": space.posts,
            "topics": [astuple(topic) for topic in self.topics],
            "progress": [self.next_id, self.clock, self.recent_posts, self.cursor],
        }
        arrays = {
            "frequency": space.frequency,
            "usual": space.usual * is_shared,
            "data": counts.data,
            "slots": counts.indices,
            "offsets": counts.indptr,
        }
        return pack(FORMAT_VERSION, header, arrays)

    @classmethod
    def from_bytes(cls, content: bytes, lexicon: Lexicon) -> "TopicState":
        """`lexicon` is the first model's. It gives the usual shares that a snapshot of format 1 lacks."""
        is_format_1 = version_of(content) == 1
        header, arrays = unpack(1 if is_format_1 else FORMAT_VERSION, content)
        space = TermSpace()
        for slot, (term, spelling) in enumerate(zip(header["terms"], header["spellings"], strict=True)):
            if term:
                space.place(slot, term, spelling)
        if is_format_1:
            space.usual[:] = [lexicon.usual_share(term) if term else 0 for term in space.terms]
        else:
            space.usual[:] = arrays["usual"]
        space.frequency = arrays["frequency"]
        space.posts = header["posts"]
        topics = [Topic(*fields) for fields in header["topics"]]
        counts = csr_array((arrays["data"], arrays["slots"], arrays["offsets"]), shape=(len(topics), SLOTS))
        return cls(space, topics, counts, *header["progress"])

    def _gathering(self, places: Ints) -> csr_array:
        members = np.flatnonzero(places >= 0)
        ones = np.ones(len(members), np.float32)
        return csr_array((ones, (places[members], members)), shape=(len(self.topics), len(places)))


def _blank_unless(kept: Bools, words: Sequence[str]) -> list[str]:
    return [word if is_kept else "" for word, is_kept in zip(words, kept.tolist(), strict=True)]
