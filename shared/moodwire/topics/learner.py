"""Topics that are born, merge and fade as posts stream by."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from scipy.sparse import csr_array, vstack

from moodwire.arrays import Floats, Ints, unit_rows
from moodwire.posts.times import HOUR, MINUTE
from moodwire.text.groups import LanguageGroup
from moodwire.topics.births import new_groups
from moodwire.topics.lsi import OnlineLsi
from moodwire.topics.nearest import NO_TOPIC, NearestTopic
from moodwire.topics.state import TERMS_KEPT, TopicState
from moodwire.topics.term_space import SLOTS, strongest, weighted_unit_rows
from moodwire.topics.topic import Description, Topic

MOST_TOPICS = 500
_WAITING_POSTS = 3_000
_REMEMBERED_POSTS = 60_000
_MOST_TERMS_A_POST = 40
_HALF_LIFE_POSTS, _HALF_LIFE_TIME = 40_000, 3 * HOUR
_RECENT_POSTS, _RECENT_TIME = 3_000, 5 * MINUTE
_FADED_MASS = 2.0
_MERGE_SIMILARITY = 0.47
_LSI_SHARE = 0.25


@dataclass
class Update:
    topics: list[Description] = field(default_factory=list)  # the live ones, and those that just ended
    merges: dict[int, int] = field(default_factory=dict)


class TopicLearner:
    def __init__(self, state: TopicState | None = None) -> None:
        self.state = state or TopicState.empty()
        self.lsi = OnlineLsi()
        self._waiting = csr_array((0, SLOTS), dtype=np.float32)
        self._seen: dict[int, None] = {}

    def learn(self, groups: Sequence[LanguageGroup], elapsed: int = 0) -> Update:
        """Topics age with the posts that pass and with `elapsed`, in milliseconds."""
        state, update = self.state, Update()
        by_group = [(group.lexicon, list(self._distinct(group))) for group in groups]
        posts = [post for _, own in by_group for post in own]
        passed = sum(len(group.texts) for group in groups)
        half_lives = passed / _HALF_LIFE_POSTS + elapsed / _HALF_LIFE_TIME
        state.age(half_lives, passed / _RECENT_POSTS + elapsed / _RECENT_TIME, len(posts))
        self._admit(posts)
        state.space.note_usage(by_group)
        rows = state.space.observe(posts, 0.5**half_lives)
        weights = state.space.weights()
        self.lsi.observe(weighted_unit_rows(rows, weights))

        self._waiting = self._join(vstack([self._waiting, rows], format="csr"), weights)
        self._found_topics(weights)
        self._merge(weights, update)
        self._fade(update)
        state.counts = strongest(state.counts, TERMS_KEPT)
        update.topics += state.describe(range(len(state.topics)), live=True)
        return update

    def forget(self, words: Collection[str]) -> None:
        """Drops the terms that are spelt so, as if no post had held them."""
        self._clear(self.state.space.erase(words))

    def _distinct(self, group: LanguageGroup) -> Iterator[dict[str, str]]:
        """Each post's terms, unless it only repeats an earlier post: copies do not make a topic."""
        known = group.lexicon.vocabulary.counts
        for words in group.lexicon.terms(group.texts):
            terms = {term: word for word, term in words if term}
            # Bots vary a copy with a random tag, so a word that nobody uses does not make it new.
            wording = frozenset(term for term in terms if term in known)
            key = hash(wording if len(wording) > 3 else frozenset(terms))
            if terms and key not in self._seen:
                self._seen[key] = None
                yield terms if len(terms) <= _MOST_TERMS_A_POST else dict(islice(terms.items(), _MOST_TERMS_A_POST))
        if len(self._seen) > _REMEMBERED_POSTS:
            self._seen = dict.fromkeys(list(self._seen)[-_REMEMBERED_POSTS // 2 :])

    def _admit(self, posts: Sequence[dict[str, str]]) -> None:
        terms = dict.fromkeys(term for post in posts for term in post)
        self._clear(self.state.space.admit(terms, self.state.profiles().indices))

    def _clear(self, slots: Ints) -> None:
        self.lsi.forget(slots)
        for matrix in (self._waiting, self.state.counts):
            matrix.data[np.isin(matrix.indices, slots)] = 0
            matrix.eliminate_zeros()

    def _join(self, rows: csr_array, weights: Floats) -> csr_array:
        """Adds each row to its nearest topic, and gives back those that have none."""
        topics = NearestTopic(self.state.profiles(), weights)(rows.indices, rows.indptr)
        self.state.add(rows, topics)
        return rows[np.flatnonzero(topics == NO_TOPIC)[-_WAITING_POSTS:]]

    def _found_topics(self, weights: Floats) -> None:
        state = self.state
        topics = np.full(self._waiting.shape[0], NO_TOPIC)
        for members in new_groups(self._waiting, state.space, weights):
            topics[members] = len(state.topics)
            state.topics.append(Topic(state.next_id, 0, 0, state.clock))
            state.next_id += 1
        state.counts.resize((len(state.topics), SLOTS))
        state.add(self._waiting, topics)
        self._waiting = self._join(self._waiting[np.flatnonzero(topics == NO_TOPIC)], weights)

    def _merge(self, weights: Floats, update: Update) -> None:
        """Kindred topics share terms, or terms that the stream uses together, which is what LSI sees."""
        state = self.state
        profiles = weighted_unit_rows(state.profiles(), np.ones(SLOTS, np.float32))
        latent = self.lsi.project(profiles)
        # A topic that LSI barely spans has no trustworthy direction in it, so short vectors stay short.
        latent = unit_rows(latent) * np.minimum(2 * np.linalg.norm(latent, axis=1, keepdims=True), 1)
        direct = (profiles @ profiles.T).toarray()
        similarity = np.triu(np.maximum(direct, (1 - _LSI_SHARE) * direct + _LSI_SHARE * latent @ latent.T), 1)
        olders, youngers = np.nonzero(similarity > _MERGE_SIMILARITY)
        into: Ints = np.arange(len(state.topics))
        for pair in np.argsort(-similarity[olders, youngers], kind="stable"):
            older, younger = olders[pair], youngers[pair]
            # No chains: a merged pair is compared afresh in the next update.
            older_stays = into[older] == older
            younger_is_untouched = into[younger] == younger and (into == younger).sum() == 1
            if older_stays and younger_is_untouched:
                into[younger] = older
                update.merges[state.topics[younger].id] = state.topics[older].id
        update.topics += state.describe(np.flatnonzero(into != np.arange(len(into))).tolist(), live=False)
        state.combine(into)

    def _fade(self, update: Update) -> None:
        masses = np.array([topic.mass for topic in self.state.topics])
        faded = masses < _FADED_MASS
        faded[np.argsort(-masses, kind="stable")[MOST_TOPICS:]] = True
        update.topics += self.state.describe(np.flatnonzero(faded).tolist(), live=False)
        self.state.keep(np.flatnonzero(~faded))
