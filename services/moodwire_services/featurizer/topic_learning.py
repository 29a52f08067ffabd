"""The one topic learner. It follows the stored posts, so the stream never waits for it."""

import time
from collections import deque
from collections.abc import Callable

from moodwire.posts.times import MINUTE, now
from moodwire.topics.learner import TopicLearner, Update
from moodwire.topics.state import TopicState
from moodwire_services import metrics
from moodwire_services.replica import Replica
from moodwire_services.store import snapshots
from moodwire_services.store.posts import StoredPost, revise
from moodwire_services.store.selection import stored_between
from moodwire_services.store.topics import write_topics

_POSTS_AN_UPDATE = 1_500
_LONGEST_BACKLOG = 30_000  # older posts are passed over, which is how it samples under load
_QUIET_POSTS = 100  # since the last update; then a backlog is worked off without rests
_UNASSIGNED_KEPT = 3_000
_SECONDS_BETWEEN_UPDATES = 1.0
_REST_PER_SECOND_OF_WORK = 6


class TopicLearning:
    def __init__(self, replica: Replica, is_learner: Callable[[], bool]) -> None:
        self._replica, self._is_learner = replica, is_learner
        self._database, self._lexicon = replica.database, replica.model.lexicon
        self._learner: TopicLearner | None = None
        self._number = self._newest = 0
        self._updated_at = now()
        self._unassigned: deque[tuple[int, str]] = deque(maxlen=_UNASSIGNED_KEPT)

    def step(self) -> float:
        # Taken out while it works: after a failure or a lost race it starts again from the store.
        learner, self._learner = self._learner, None
        newest = self._database.counter("posts")
        if not self._is_learner() or not newest:
            return _SECONDS_BETWEEN_UPDATES
        learner = learner or self._load()
        state, started = learner.state, time.thread_time()
        if state.cursor < newest or (state.topics and now() - self._updated_at > MINUTE):
            first = max(state.cursor, newest - _LONGEST_BACKLOG)
            state.cursor = min(first + _POSTS_AN_UPDATE, newest)
            posts = [post for post in stored_between(self._database, first, state.cursor) if post.result["label"]]
            elapsed, self._updated_at = now() - self._updated_at, now()
            if not self._publish(state, learner.learn([post.result["text"] for post in posts], max(elapsed, 0))):
                return _SECONDS_BETWEEN_UPDATES
            self._unassigned.extend(
                (post.seq, post.result["text"]) for post in posts if post.result["topic_id"] is None
            )
            self._assign_founders()
        while learner.lsi.update_seconds:
            metrics.LSI_SECONDS.observe(learner.lsi.update_seconds.pop())
        self._learner = learner
        stream_is_quiet, self._newest = newest - self._newest < _QUIET_POSTS, newest
        if stream_is_quiet and state.cursor < newest:
            return 0
        return max(_SECONDS_BETWEEN_UPDATES, _REST_PER_SECOND_OF_WORK * (time.thread_time() - started))

    def _load(self) -> TopicLearner:
        self._number, content = snapshots.newer_snapshot(self._database, snapshots.TOPICS, 0) or (0, None)
        self._updated_at = now()
        return TopicLearner(self._lexicon, TopicState.from_bytes(content, self._lexicon) if content else None)

    def _publish(self, state: TopicState, update: Update) -> bool:
        self._number, content = self._number + 1, state.to_bytes()
        with self._database.writing() as connection:
            if won := snapshots.put_snapshot(connection, snapshots.TOPICS, self._number, content):
                write_topics(connection, update.topics, update.merges)
        if won:
            self._replica.use_topics(self._number, state)
        return won

    def _assign_founders(self) -> None:
        """The posts that gave rise to a topic were stored before it existed."""
        if (assigner := self._replica.analyzer.featurizer.assigner) is None:
            return
        topic_ids, _ = assigner.assign(self._lexicon.tokens(text for _, text in self._unassigned))
        found = {seq: topic_id for (seq, _), topic_id in zip(self._unassigned, topic_ids, strict=True) if topic_id}

        def assigned(old: StoredPost) -> StoredPost:
            return StoredPost.of_result(old.as_post(), {**old.result, "topic_id": found[old.seq]}, old.arrived_at)

        revise(self._database, found, assigned)
        self._unassigned = deque((post for post in self._unassigned if post[0] not in found), _UNASSIGNED_KEPT)
