"""Topics that are born, merge and fade as posts stream by."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from moodwire.arrays import Ints
from moodwire.posts.times import HOUR, MINUTE
from moodwire.text.groups import LanguageGroup
from moodwire.topics import naming
from moodwire.topics.births import new_groups
from moodwire.topics.lsi import OnlineLsi
from moodwire.topics.merging import merge_targets, overlaps
from moodwire.topics.nearest import NO_TOPIC, Nearest, NearestTopic, post_vectors
from moodwire.topics.pool import Pool, Wording
from moodwire.topics.profiles import Profiles, main_terms
from moodwire.topics.state import TERMS_KEPT, TopicState
from moodwire.topics.term_space import SLOTS, strongest, weighted_unit_rows
from moodwire.topics.terms import MOST_TERMS_A_POST, PostTerms, terms_of
from moodwire.topics.topic import Description, Topic
from moodwire.topics.trends import Breakout, BreakoutWatch

MOST_TOPICS = 500
_WAITING_POSTS = 3_000
_REMEMBERED_POSTS = 60_000
_HALF_LIFE_POSTS, _HALF_LIFE_TIME = 40_000, 3 * HOUR
_RECENT_POSTS, _RECENT_TIME = 3_000, 5 * MINUTE
_FADED_MASS = 2.0
_GROWTH_BETWEEN_SAMPLES = 0.1  # a topic's posts are read for phrases each time that it has grown by this part
_ONE_STORY = 0.15  # of overlap
_POSTS_A_SAMPLE = 24


@dataclass
class Update:
    topics: list[Description] = field(default_factory=list)  # the live ones, and those that just ended
    merges: dict[int, int] = field(default_factory=dict)
    breakouts: list[Breakout] = field(default_factory=list)


class TopicLearner:
    def __init__(self, state: TopicState | None = None, lsi: OnlineLsi | None = None) -> None:
        self.state = state or TopicState.empty()
        self.lsi = lsi or OnlineLsi()
        self._waiting = Pool.empty()
        self._seen: dict[int, None] = {}
        self._breakouts = BreakoutWatch()

    def learn(self, groups: Sequence[LanguageGroup], elapsed: int = 0, times: Sequence[int] | None = None) -> Update:
        """Topics age with the posts that pass and with `elapsed`. `times` date the posts, for breakouts.

        Both are in milliseconds.
        """
        state, update = self.state, Update()
        batch, places = self._observe(groups, elapsed)

        members: dict[int, list[Wording]] = defaultdict(list)  # by topic id
        self._waiting = self._waiting + batch
        nearest = self._nearest(self._waiting)
        self._move_waiting(np.where(nearest.are_firm, nearest.rows, NO_TOPIC), members)
        self._move_waiting(self._found_topics(), members)
        self._merge(update)
        self._fade(update)
        state.counts = strongest(state.counts, TERMS_KEPT)
        state.profiles = Profiles.of(state.counts, state.masses, state.space, self.lsi.basis)

        self._sample_phrases(members)
        order = np.argsort(places)
        post_times = places[order] if times is None else np.array(times, np.int64)[places[order]]
        update.breakouts = self._count(self._nearest(batch).rows[order], post_times)
        update.topics += state.describe(range(len(state.topics)), live=True)
        return update

    def forget(self, words: Collection[str], texts: Collection[str] = ()) -> None:
        """Drops the terms that are spelt so, as if no post had held them, and these posts' texts."""
        self._waiting.erase(texts)
        if not words:
            return
        self._clear(self.state.space.erase(words))
        for topic in self.state.topics:
            topic.phrases = naming.without_phrases_of(topic.phrases, words)

    def _observe(self, groups: Sequence[LanguageGroup], elapsed: int) -> tuple[Pool, Ints]:
        """Counts the distinct posts' terms. Gives those posts, and their places in the batch."""
        state = self.state
        by_group = [(group, dict(self._distinct(group))) for group in groups]
        posts = [post for _, own in by_group for post in own.values()]
        passed = sum(len(group.texts) for group in groups)
        half_lives = passed / _HALF_LIFE_POSTS + elapsed / _HALF_LIFE_TIME
        state.age(half_lives, passed / _RECENT_POSTS + elapsed / _RECENT_TIME, len(posts))

        terms = dict.fromkeys(term for post in posts for term in post)
        self._clear(state.space.admit(terms, state.profiles.terms.indices))
        state.space.note_usage([(group.lexicon, list(own.values())) for group, own in by_group])
        rows = state.space.observe(posts, 0.5**half_lives)
        self.lsi.observe(weighted_unit_rows(rows, state.space.weights()))

        vectors = [Pool.empty().vectors]
        for group, own in by_group:
            vectors.append(post_vectors(group.lexicon, group.lexicon.words([group.texts[index] for index in own])))
        wordings = [Wording(group.texts[at], group.lexicon, group.language) for group, own in by_group for at in own]
        places = np.array([group.places[index] for group, own in by_group for index in own], np.int64)
        return Pool(rows, np.concatenate(vectors), wordings), places

    def _distinct(self, group: LanguageGroup) -> Iterator[tuple[int, PostTerms]]:
        """Each post's index and terms, unless it has the terms of an earlier post: copies do not make a topic."""
        known = group.lexicon.vocabulary.counts
        for index, terms in enumerate(terms_of(group.texts, group.lexicon, group.language)):
            # Bots vary a copy with a random tag, so a word that nobody uses does not make it new.
            wording = frozenset(term for term in terms if term in known)
            key = hash(wording if len(wording) > 3 else frozenset(terms))
            if key not in self._seen:
                self._seen[key] = None
                yield (
                    index,
                    terms if len(terms) <= MOST_TERMS_A_POST else dict(islice(terms.items(), MOST_TERMS_A_POST)),
                )
        if len(self._seen) > _REMEMBERED_POSTS:
            self._seen = dict.fromkeys(list(self._seen)[-_REMEMBERED_POSTS // 2 :])

    def _clear(self, slots: Ints) -> None:
        self.lsi.forget(slots)
        for matrix in (self._waiting.rows, self.state.counts):
            matrix.data[np.isin(matrix.indices, slots)] = 0
            matrix.eliminate_zeros()

    def _nearest(self, posts: Pool) -> Nearest:
        return NearestTopic(self.state.profiles, self.state.space)(posts.rows.indices, posts.rows.indptr, posts.vectors)

    def _move_waiting(self, topics: Ints, members: dict[int, list[Wording]]) -> None:
        """Adds each waiting post to the topic at that row. The newest of those that have none go on waiting."""
        self.state.add(self._waiting.rows, topics)
        for wording, row in zip(self._waiting.wordings, topics.tolist(), strict=True):
            if row != NO_TOPIC:
                members[self.state.topics[row].id].append(wording)
        self._waiting = self._waiting.take(np.flatnonzero(topics == NO_TOPIC)[-_WAITING_POSTS:])

    def _found_topics(self) -> Ints:
        """For each waiting post, the row of the new topic that it helps to found."""
        state, waiting = self.state, self._waiting.rows
        topics = np.full(waiting.shape[0], NO_TOPIC)
        for founders in new_groups(waiting, state.space, state.space.weights()):
            topics[founders] = len(state.topics)
            state.topics.append(Topic(state.next_id, 0, 0, state.clock))
            state.next_id += 1
        state.counts.resize((len(state.topics), SLOTS))
        return topics

    def _merge(self, update: Update) -> None:
        state = self.state
        main = main_terms(state.counts, state.space)
        shares = state.masses / max(state.space.posts, 1)
        into = merge_targets(main, shares, state.space, self.lsi.term_vectors(), state.are_edited)
        merged = np.flatnonzero(into != np.arange(len(into))).tolist()
        public_ids = state.public_ids()
        for row in merged:
            update.merges[state.topics[row].id] = public_ids[into[row]]
            self._breakouts.merge(state.topics[row].id, state.topics[into[row]].id)
        update.topics += state.describe(merged, live=False)
        state.combine(into)

    def _fade(self, update: Update) -> None:
        masses = np.where(self.state.are_edited, np.inf, self.state.masses)
        faded = masses < _FADED_MASS
        faded[np.argsort(-masses, kind="stable")[MOST_TOPICS:]] = True
        update.topics += self.state.describe(np.flatnonzero(faded).tolist(), live=False)
        self.state.keep(np.flatnonzero(~faded))

    def _sample_phrases(self, members: dict[int, list[Wording]]) -> None:
        for topic, strengths in zip(self.state.topics, self.state.strengths(), strict=True):
            sample = members.get(topic.id, [])[-_POSTS_A_SAMPLE:]
            if sample and topic.mass_since_sampled >= _GROWTH_BETWEEN_SAMPLES * topic.mass:
                topic.mass_since_sampled = 0
                topic.phrases = naming.with_sample(topic.phrases, sample, strengths)

    def _count(self, rows: Ints, times: Ints) -> list[Breakout]:
        """Takes the rows of the batch's topics, in the order of the stream."""
        state = self.state
        for row, posts in Counter(rows[rows != NO_TOPIC].tolist()).items():
            state.topics[row].volume += posts
            state.topics[row].recent_volume += posts
        ids = np.array([*(topic.id for topic in state.topics), 0])[rows]
        related = overlaps(main_terms(state.counts, state.space), state.space) > _ONE_STORY
        found = self._breakouts.observe(ids, times, state.topics, related, state.space.posts, state.clock)
        return [breakout for breakout in found if not state.is_muted(breakout.topic_id)]
