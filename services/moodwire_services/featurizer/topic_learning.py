"""The one topic learner. It follows the stored posts, so the stream never waits for it."""

import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from moodwire.models.router import Router
from moodwire.posts.post import Post
from moodwire.posts.times import MINUTE, now
from moodwire.text.search import any_phrase
from moodwire.topics.learner import TopicLearner, Update
from moodwire.topics.state import TopicState
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.store import erasure, snapshots, topics
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.finding import any_post_has, stored_between
from moodwire_services.store.revising import revise
from moodwire_services.stream.followers import TopicFollower
from moodwire_services.stream.languages import by_language

_POSTS_AN_UPDATE = 1_500
_LONGEST_BACKLOG = 30_000  # older posts are passed over, which is how it samples under load
_QUIET_POSTS = 100  # since the last update; then a backlog is worked off without rests
_UNASSIGNED_KEPT = 3_000
_SECONDS_BETWEEN_UPDATES = 1.0
_REST_PER_SECOND_OF_WORK = 6


class _Unassigned(NamedTuple):
    seq: int
    text: str
    language: str | None


class TopicLearning:
    def __init__(
        self,
        database: Database,
        router: Router,
        follower: TopicFollower,
        metrics: Metrics,
        is_learner: Callable[[], bool],
    ) -> None:
        self._database = database
        self._router = router
        self._follower = follower
        self._metrics = metrics
        self._is_learner = is_learner
        self._learner: TopicLearner | None = None
        self._number = 0  # of its latest snapshot
        self._newest = 0  # post, at the latest step
        self._updated_at = now()
        self._unassigned: deque[_Unassigned] = deque(maxlen=_UNASSIGNED_KEPT)

    def step(self) -> float:
        # Taken out while it works: after a failure or a lost race it starts again from the store.
        learner, self._learner = self._learner, None
        newest = self._database.counter(Counter.POSTS)
        if not self._is_learner() or not newest:
            return _SECONDS_BETWEEN_UPDATES
        learner = learner or self._load()
        started = time.thread_time()
        erased = erasure.texts_to_forget(self._database)
        has_new_posts = learner.state.cursor < newest
        is_due_to_age = bool(learner.state.topics) and now() - self._updated_at > MINUTE
        if (has_new_posts or erased or is_due_to_age) and not self._update(learner, newest, erased):
            return _SECONDS_BETWEEN_UPDATES
        self._learner = learner

        stream_is_quiet = newest - self._newest < _QUIET_POSTS
        self._newest = newest
        if stream_is_quiet and learner.state.cursor < newest:
            return 0
        return max(_SECONDS_BETWEEN_UPDATES, _REST_PER_SECOND_OF_WORK * (time.thread_time() - started))

    def _load(self) -> TopicLearner:
        self._number, content = snapshots.newer_snapshot(self._database, snapshots.TOPICS, 0) or (0, None)
        self._updated_at = now()
        return TopicLearner(TopicState.from_bytes(content, self._router.first.lexicon) if content else None)

    def _update(self, learner: TopicLearner, newest: int, erased: Sequence[AnyRow]) -> bool:
        """False if another learner has published first."""
        state = learner.state
        lost_words = self._words_in_no_post([row.text for row in erased])
        if lost_words:
            learner.forget(lost_words)

        first = max(state.cursor, newest - _LONGEST_BACKLOG)
        state.cursor = min(first + _POSTS_AN_UPDATE, newest)
        posts = [post for post in stored_between(self._database, first, state.cursor) if "skipped" not in post.result]
        elapsed = max(now() - self._updated_at, 0)
        self._updated_at = now()
        update = learner.learn(by_language(self._router, [post.result for post in posts]), elapsed)
        while learner.lsi.update_seconds:
            self._metrics.lsi_seconds.observe(learner.lsi.update_seconds.pop())

        if not self._publish(state, update, erased, lost_words):
            return False
        self._unassigned.extend(
            _Unassigned(post.seq, post.result["text"], post.result["lang"])
            for post in posts
            if post.result["topic_id"] is None
        )
        self._assign_founders(state)
        return True

    def _words_in_no_post(self, deleted_texts: Sequence[str]) -> set[str]:
        if not deleted_texts:
            return set()
        # Their languages went with the posts, so they are read by every model that may have read them.
        self._router.route([Post(text) for text in deleted_texts])  # loads those that they need
        readings = (terms for model in self._router.loaded for terms in model.lexicon.terms(deleted_texts))
        words = {word for terms in readings for word, term in terms if term}
        return {word for word in words if not any_post_has(self._database, any_phrase([word]))}

    def _publish(
        self, state: TopicState, update: Update, erased: Sequence[AnyRow], lost_words: Collection[str]
    ) -> bool:
        self._number += 1
        content = state.to_bytes()
        with self._database.writing() as connection:
            if not snapshots.put_snapshot(connection, snapshots.TOPICS, self._number, content):
                return False
            topics.write_topics(connection, update.topics, update.merges)
            if lost_words:
                topics.erase_words(connection, lost_words, min(row.arrived_at for row in erased))
            if erased:
                erasure.mark_forgotten(connection, erased[-1].seq)
        self._follower.use(self._number, state)
        return True

    def _assign_founders(self, state: TopicState) -> None:
        """The posts that gave rise to a topic were stored before it existed."""
        if not state.topics:
            return
        waiting = self._unassigned
        groups = self._router.grouped((post.text for post in waiting), (post.language for post in waiting))
        topic_ids = state.index().assign_groups(groups)
        found = {post.seq: topic_id for post, topic_id in zip(waiting, topic_ids, strict=True) if topic_id}
        revise(self._database, found, lambda post: post.with_result({**post.result, "topic_id": found[post.seq]}))
        self._unassigned = deque((post for post in waiting if post.seq not in found), _UNASSIGNED_KEPT)
