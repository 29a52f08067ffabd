"""What a topic learner knows, and its snapshot. Topics are kept in term space, because LSI's axes swap and flip."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Ints
from moodwire.features.lexicon import Lexicon
from moodwire.packing import pack, unpack
from moodwire.topics.index import TopicIndex
from moodwire.topics.term_space import SLOTS, TermSpace, strongest, weighted_unit_rows
from moodwire.topics.topic import TRENDING, Description, Topic

FORMAT_VERSION = 1
TERMS_KEPT = 96
_PROFILE_TERMS = 20
_SHOWN_TERMS = 10
_NAME_TERMS = 3
_NAME_STRENGTH = 0.3
_YOUTH = 0.1  # half-lives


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
    def empty(cls, lexicon: Lexicon) -> "TopicState":
        return cls(TermSpace(lexicon.usual_share), [], csr_array((0, SLOTS), dtype=np.float32))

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
        places, described = list(places), []
        profiles = self.profiles() if places else self.counts
        for place in places:
            topic, shown = self.topics[place], slice(profiles.indptr[place], profiles.indptr[place + 1])
            strengths = profiles.data[shown][:_SHOWN_TERMS]
            terms = [self.space.spellings[slot] for slot in profiles.indices[shown][:_SHOWN_TERMS]]
            naming = min(int((strengths >= _NAME_STRENGTH * strengths.max(initial=0)).sum()), _NAME_TERMS)
            trend = (topic.recent_mass / max(self.recent_posts, 1)) / max(topic.mass / max(self.space.posts, 1), 1e-9)
            if self.clock - topic.born < _YOUTH and trend > 0.9:  # too young to have a usual share to rise above
                trend = max(trend, TRENDING)
            described.append(Description(topic.id, " ".join(terms[:naming]), terms, live, trend if live else 0))
        return described

    def to_bytes(self) -> bytes:
        space, counts = self.space, self.counts
        header = {
            "terms": space.terms,
            "spellings": space.spellings,
            "posts": space.posts,
            "topics": [astuple(topic) for topic in self.topics],
            "progress": [self.next_id, self.clock, self.recent_posts, self.cursor],
        }
        arrays = {"frequency": space.frequency, "data": counts.data, "slots": counts.indices, "offsets": counts.indptr}
        return pack(FORMAT_VERSION, header, arrays)

    @classmethod
    def from_bytes(cls, content: bytes, lexicon: Lexicon) -> "TopicState":
        header, arrays = unpack(FORMAT_VERSION, content)
        space = TermSpace(lexicon.usual_share)
        for slot, (term, spelling) in enumerate(zip(header["terms"], header["spellings"], strict=True)):
            if term:
                space.place(slot, term, spelling)
        space.frequency, space.posts = arrays["frequency"], header["posts"]
        topics = [Topic(*fields) for fields in header["topics"]]
        counts = csr_array((arrays["data"], arrays["slots"], arrays["offsets"]), shape=(len(topics), SLOTS))
        return cls(space, topics, counts, *header["progress"])

    def _gathering(self, places: Ints) -> csr_array:
        members = np.flatnonzero(places >= 0)
        ones = np.ones(len(members), np.float32)
        return csr_array((ones, (places[members], members)), shape=(len(self.topics), len(places)))
