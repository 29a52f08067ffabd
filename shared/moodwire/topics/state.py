"""What a topic learner knows, and its snapshot. Topics are kept in term space, because LSI's axes swap and flip."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Bools, Floats, Ints
from moodwire.packing import pack, unpack, version_of
from moodwire.text.lexicon import Lexicon
from moodwire.topics import naming
from moodwire.topics.index import TopicIndex
from moodwire.topics.profiles import Profiles, main_terms
from moodwire.topics.term_space import SLOTS, TermSpace, row_of_each
from moodwire.topics.topic import Description, Edit, Topic
from moodwire.topics.trends import trends

FORMAT_VERSION = 2  # 1 has only terms and counts
TERMS_KEPT = 96
_SHOWN_TERMS = 10
_NAME_TERMS = 3
_NAME_STRENGTH = 0.3
# A word of one post alone is neither shown nor saved, so nothing of it outlives that post.
_ONE_POST = 1.0
_FADING_MASS = 3.0  # below this, even a topic's main words would seem to be one post's
_EDITED_MASS = 30.0  # an edited topic stops fading here


@dataclass
class TopicState:
    space: TermSpace
    topics: list[Topic]  # oldest first
    counts: csr_array  # [topic, slot]: its posts that have the term
    profiles: Profiles  # as of the latest update
    next_id: int = 1
    clock: float = 0
    recent_posts: float = 0
    cursor: int = 0  # the owner's place in its stream
    edits: dict[int, Edit] = field(default_factory=dict)  # by id

    @classmethod
    def empty(cls) -> "TopicState":
        space, counts = TermSpace(), csr_array((0, SLOTS), dtype=np.float32)
        return cls(space, [], counts, Profiles.of(counts, np.zeros(0), space))

    @property
    def masses(self) -> Floats:
        return np.array([topic.mass for topic in self.topics])

    @property
    def are_edited(self) -> Bools:
        return np.array([topic.id in self.edits for topic in self.topics], bool)

    def age(self, half_lives: float, recent_half_lives: float, new_posts: int) -> None:
        self.clock += half_lives
        self.recent_posts = self.recent_posts * 0.5**recent_half_lives + new_posts
        floors = self.are_edited * np.minimum(_EDITED_MASS / self.masses, 1)
        decays = np.maximum(0.5**half_lives, floors)
        self.counts.data *= decays[row_of_each(self.counts)]
        for topic, decay in zip(self.topics, decays.tolist(), strict=True):
            topic.mass *= decay
            topic.volume *= 0.5**half_lives
            topic.recent_volume *= 0.5**recent_half_lives

    def add(self, rows: csr_array, topics: Ints) -> None:
        """Adds each row to the topic at that place, unless the place is -1."""
        self.counts = self.counts + self._gathering(topics) @ rows
        for topic, posts in zip(self.topics, np.bincount(topics[topics >= 0]).tolist(), strict=False):
            topic.mass += posts
            topic.mass_since_sampled += posts

    def combine(self, into: Ints) -> None:
        self.counts = self._gathering(into) @ self.counts
        moved = into != np.arange(len(into))
        for place in np.flatnonzero(moved):
            self.topics[into[place]].absorb(self.topics[place])
        self.keep(np.flatnonzero(~moved))

    def keep(self, places: Ints) -> None:
        self.topics, self.counts = [self.topics[place] for place in places], self.counts[places]

    def public_ids(self) -> list[int]:
        """Topics that a person merged are learnt apart, since they may share no word, and go by one id."""
        return [self.edits.get(topic.id, Edit()).merged_into or topic.id for topic in self.topics]

    def is_muted(self, topic_id: int) -> bool:
        return self.edits.get(topic_id, Edit()).muted

    def index(self) -> TopicIndex:
        return TopicIndex(self.public_ids(), self.profiles, self.space)

    def strengths(self) -> list[dict[str, float]]:
        """For each topic, the terms that may be shown, strongest first."""
        main = main_terms(self.counts, self.space)
        if main.nnz:
            main.data *= self.counts[row_of_each(main), main.indices] > _ONE_POST
        entries = list(zip(main.indices.tolist(), main.data.tolist(), strict=True))
        shown = ([entry for entry in entries[start:end] if entry[1]] for start, end in pairwise(main.indptr.tolist()))
        return [{self.space.terms[slot]: strength for slot, strength in own[:_SHOWN_TERMS]} for own in shown]

    def describe(self, places: Iterable[int], *, live: bool) -> list[Description]:
        places = list(places)
        if not places:
            return []
        may_trend = np.array([not self.is_muted(topic.id) for topic in self.topics])
        trend, trending = trends(self.topics, self.space.posts, self.recent_posts, may_trend)
        strengths = self.strengths()
        return [
            Description(
                self.topics[place].id,
                *self._wording(self.topics[place], strengths[place]),
                live=live,
                trend=float(trend[place]) if live else 0,
                trending=live and bool(trending[place]),
            )
            for place in places
        ]

    def _wording(self, topic: Topic, strengths: Mapping[str, float]) -> tuple[str, list[str]]:
        """A name and the terms to show. Until its posts have a phrase in common, the name is its strongest terms."""
        if topic.mass < _FADING_MASS:
            return "", []
        terms = [self.space.spellings[self.space.slots[term]] for term in strengths]
        least = _NAME_STRENGTH * max(strengths.values(), default=0)
        strong_terms = min(sum(strength >= least for strength in strengths.values()), _NAME_TERMS)
        return naming.name_of(topic.phrases, strengths) or " ".join(terms[:strong_terms]), terms

    def to_bytes(self) -> bytes:
        space, counts = self.space, self.counts
        is_shared = space.frequency > _ONE_POST
        is_shared[counts.indices[counts.data > _ONE_POST]] = True  # an edited topic outlasts its terms' frequencies
        header = {
            "terms": _blank_unless(is_shared, space.terms),
            "spellings": _blank_unless(is_shared, space.spellings),
            "posts": space.posts,
            "topics": [[*vars(replace(topic, phrases=naming.shared(topic.phrases))).values()] for topic in self.topics],
            "progress": [self.next_id, self.clock, self.recent_posts, self.cursor],
            "edits": [[topic_id, *astuple(edit)] for topic_id, edit in self.edits.items()],
        }
        arrays = {
            "frequency": space.frequency,
            "usual": space.usual * is_shared,
            "tenants": space.tenants,
            "is_place": space.is_place & is_shared,
            "centres": self.profiles.centres,
            "place_shares": self.profiles.place_shares,
            **_as_arrays(counts, ""),
            **_as_arrays(self.profiles.terms, "profile_"),
        }
        return pack(FORMAT_VERSION, header, arrays)

    @classmethod
    def from_bytes(cls, content: bytes, lexicon: Lexicon) -> "TopicState":
        """`lexicon` is the first model's. It gives the vectors, and what a snapshot of format 1 lacks."""
        is_format_1 = version_of(content) == 1
        header, arrays = unpack(1 if is_format_1 else FORMAT_VERSION, content)
        space = TermSpace()
        for slot, (term, spelling) in enumerate(zip(header["terms"], header["spellings"], strict=True)):
            if term:
                space.place(slot, term, spelling)
        space.frequency = arrays["frequency"]
        space.posts = header["posts"]
        space.look_up(lexicon, ())
        topics = [Topic(*fields) for fields in header["topics"]]
        counts, masses = _as_matrix(arrays, ""), np.array([topic.mass for topic in topics])
        if is_format_1:
            space.usual[:] = [lexicon.usual_share(term) if term else 0 for term in space.terms]
            topics = [replace(topic, volume=topic.mass) for topic in topics]
            return cls(space, topics, counts, Profiles.of(counts, masses, space), *header["progress"])
        space.usual, space.tenants, space.is_place = arrays["usual"], arrays["tenants"], arrays["is_place"]
        profiles = Profiles(_as_matrix(arrays, "profile_"), arrays["centres"], masses, arrays["place_shares"])
        state = cls(space, topics, counts, profiles, *header["progress"])
        state.edits = {topic_id: Edit(*fields) for topic_id, *fields in header["edits"]}
        return state

    def _gathering(self, places: Ints) -> csr_array:
        members = np.flatnonzero(places >= 0)
        ones = np.ones(len(members), np.float32)
        return csr_array((ones, (places[members], members)), shape=(len(self.topics), len(places)))


def _as_arrays(matrix: csr_array, prefix: str) -> dict[str, Any]:
    return {f"{prefix}data": matrix.data, f"{prefix}slots": matrix.indices, f"{prefix}offsets": matrix.indptr}


def _as_matrix(arrays: Mapping[str, Any], prefix: str) -> csr_array:
    data, slots, offsets = (arrays[prefix + name] for name in ("data", "slots", "offsets"))
    return csr_array((data, slots, offsets), shape=(len(offsets) - 1, SLOTS))


def _blank_unless(kept: Bools, words: Sequence[str]) -> list[str]:
    return [word if is_kept else "" for word, is_kept in zip(words, kept.tolist(), strict=True)]
