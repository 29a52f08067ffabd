"""The one topic learner. It follows the stored posts, so the stream never waits for it."""

import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from moodwire.alerts.kinds import AlertKind
from moodwire.alerts.surges import Surge
from moodwire.models.router import Router
from moodwire.posts.post import Post
from moodwire.posts.times import MINUTE, now
from moodwire.text.search import any_phrase
from moodwire.topics.learner import TopicLearner, Update
from moodwire.topics.lsi import OnlineLsi
from moodwire.topics.state import TopicState
from moodwire.topics.terms import terms_of
from moodwire.topics.trends import Breakout
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.store import alerts, counters, erasure, snapshots, topic_edits, topics
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.finding import any_post_has, stored_between
from moodwire_services.store.revising import revise
from moodwire_services.store.stored import StoredPost
from moodwire_services.stream.followers import TopicFollower
from moodwire_services.stream.languages import by_language

log = logging.getLogger(__name__)

_POSTS_AN_UPDATE = 1_500
# Older posts are passed over, which is how it samples under lasting load. A burst, such as an archive, is read whole.
_BACKLOG_UNDER_LOAD, _LONGEST_BACKLOG = 30_000, 300_000
_LONGEST_BURST_SECONDS = 30
_NOT_LEARNT_FROM = frozenset({"copy_of", "muted"})
_QUIET_POSTS = 100  # since the last update; then a backlog is worked off without rests
_UNASSIGNED_KEPT = 3_000
_SECONDS_BETWEEN_UPDATES = 1.0
_REST_PER_SECOND_OF_WORK = 6


class _Recent(NamedTuple):
    seq: int
    text: str
    language: str | None
    topic_id: int | None


class TopicLearning:
    def __init__(
        self,
        database: Database,
        router: Router,
        follower: TopicFollower,
        metrics: Metrics,
        is_learner: Callable[[], bool],
        *,
        deliver: bool = False,
    ) -> None:
        """`deliver` is whether its alerts go to the webhook."""
        self._deliver = deliver
        self._database = database
        self._router = router
        self._follower = follower
        self._metrics = metrics
        self._is_learner = is_learner
        self._learner: TopicLearner | None = None
        self._number = 0  # of its latest snapshot
        self._newest = 0  # post, at the latest step
        self._quiet_at = time.monotonic()  # when the stream last paused, or the learner last kept up
        self._edits_revision = 0
        self._updated_at = now()
        self._unassigned: deque[_Recent] = deque(maxlen=_UNASSIGNED_KEPT)

    def step(self) -> float:
        # Taken out while it works: after a failure or a lost race it starts again from the store.
        learner, self._learner = self._learner, None
        newest = self._database.counter(Counter.POSTS)
        if not self._is_learner() or not newest:
            return _SECONDS_BETWEEN_UPDATES
        learner = learner or self._load()
        started = time.thread_time()
        stream_is_quiet = newest - self._newest < _QUIET_POSTS
        self._newest = newest
        if stream_is_quiet or newest - learner.state.cursor <= _POSTS_AN_UPDATE:
            self._quiet_at = time.monotonic()

        erased = erasure.texts_to_forget(self._database)
        has_new_edits = self._read_edits(learner.state)
        has_new_posts = learner.state.cursor < newest
        is_due_to_age = bool(learner.state.topics) and now() - self._updated_at > MINUTE
        is_due = has_new_posts or has_new_edits or erased or is_due_to_age
        if is_due and not self._update(learner, newest, erased):
            return _SECONDS_BETWEEN_UPDATES
        self._learner = learner

        rest = _REST_PER_SECOND_OF_WORK * (time.thread_time() - started)
        if learner.state.cursor < newest:
            return 0 if stream_is_quiet else rest
        return max(_SECONDS_BETWEEN_UPDATES, rest)

    def _load(self) -> TopicLearner:
        self._number, content = snapshots.newer_snapshot(self._database, snapshots.TOPICS, 0) or (0, None)
        self._updated_at, self._edits_revision = now(), 0
        if not content:
            return TopicLearner()
        state = TopicState.from_bytes(content, self._router.first.lexicon)
        _, lsi = snapshots.newer_snapshot(self._database, snapshots.LSI, 0) or (0, None)
        return TopicLearner(state, OnlineLsi.from_bytes(lsi, state.space) if lsi else None)

    def _read_edits(self, state: TopicState) -> bool:
        """Whether there were new ones."""
        revision = self._database.counter(Counter.TOPIC_EDITS)  # first, so that the edits are never older than it says
        if revision == self._edits_revision:
            return False
        self._edits_revision, state.edits = revision, topic_edits.of_live_topics(self._database)
        return True

    def _update(self, learner: TopicLearner, newest: int, erased: Sequence[AnyRow]) -> bool:
        """False if another learner has published first, or a person has edited a topic meanwhile."""
        state = learner.state
        erased_texts = {row.text for row in erased}
        lost_words = self._words_in_no_post(list(erased_texts))
        learner.forget(lost_words, erased_texts)

        is_under_load = time.monotonic() - self._quiet_at > _LONGEST_BURST_SECONDS
        first = max(state.cursor, newest - (_BACKLOG_UNDER_LOAD if is_under_load else _LONGEST_BACKLOG))
        state.cursor = min(first + _POSTS_AN_UPDATE, newest)
        posts = [post for post in stored_between(self._database, first, state.cursor) if "skipped" not in post.result]
        originals = [post for post in posts if _NOT_LEARNT_FROM.isdisjoint(post.result)]
        elapsed = max(now() - self._updated_at, 0)
        self._updated_at = now()
        groups = by_language(self._router, [post.result for post in originals])
        update = learner.learn(groups, elapsed, [post.identity.created_at for post in originals])
        lsi_seconds, learner.lsi.update_seconds = learner.lsi.update_seconds, []
        for seconds in lsi_seconds:
            self._metrics.lsi_seconds.observe(seconds)

        lsi = learner.lsi.to_bytes(state.space) if lsi_seconds else None
        if not self._publish(state, lsi, update, erased, lost_words):
            return False
        self._assign_again(state, posts)
        for breakout in update.breakouts:
            self._raise(breakout)
        return True

    def _words_in_no_post(self, deleted_texts: Sequence[str]) -> set[str]:
        if not deleted_texts:
            return set()
        # Their languages went with the posts, so they are read by every model that may have read them.
        self._router.route([Post(text) for text in deleted_texts])  # loads those that they need
        lexicons = [model.lexicon for model in self._router.loaded]
        readings = [terms for lexicon in lexicons for terms in lexicon.terms(deleted_texts)]
        words = {word for terms in readings for word, term in terms if term}
        words.update(
            word for one in lexicons for terms in terms_of(deleted_texts, one, None) for word in terms.values()
        )
        return {word for word in words if not any_post_has(self._database, any_phrase([word]))}

    def _publish(
        self,
        state: TopicState,
        lsi: bytes | None,
        update: Update,
        erased: Sequence[AnyRow],
        lost_words: Collection[str],
    ) -> bool:
        self._number += 1
        content = state.to_bytes()
        with self._database.writing() as connection:
            if counters.read(connection, Counter.TOPIC_EDITS) != self._edits_revision:
                return False
            if not snapshots.put_snapshot(connection, snapshots.TOPICS, self._number, content):
                return False
            if lsi:
                snapshots.put_snapshot(connection, snapshots.LSI, self._number, lsi)
            topics.write_topics(connection, update.topics, update.merges)
            if lost_words:
                topics.erase_words(connection, lost_words, min(row.arrived_at for row in erased))
            if erased:
                erasure.mark_forgotten(connection, erased[-1].seq)
        self._follower.use(self._number, state)
        return True

    def _assign_again(self, state: TopicState, posts: Sequence[StoredPost]) -> None:
        """The posts that gave rise to a topic were stored before it existed: with none, or with an older one."""
        latest = (
            _Recent(post.seq, post.result["text"], post.result["lang"], post.result["topic_id"]) for post in posts
        )
        recent = [*self._unassigned, *latest]
        groups = self._router.grouped((post.text for post in recent), (post.language for post in recent))
        topic_ids = state.index().assign_groups(groups)
        found = {
            post.seq: topic_id
            for post, topic_id in zip(recent, topic_ids, strict=True)
            if topic_id and topic_id > (post.topic_id or 0)
        }
        revise(self._database, found, lambda post: post.with_result({**post.result, "topic_id": found[post.seq]}))
        unassigned = (post for post in recent if post.topic_id is None and post.seq not in found)
        self._unassigned = deque(unassigned, _UNASSIGNED_KEPT)

    def _raise(self, breakout: Breakout) -> None:
        surge = Surge(
            breakout.since, breakout.until, breakout.until, breakout.posts, breakout.expected, breakout.p_value
        )
        subject = alerts.Subject(AlertKind.TOPIC, topic_id=breakout.topic_id)
        if alerts.raise_alert(self._database, subject, surge, deliver=self._deliver):
            log.warning("topic %d has broken out", breakout.topic_id)
