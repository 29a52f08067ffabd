"""The one learner of the heads. It follows the log of labels, and publishes a snapshot whenever it has caught up."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from moodwire.learning.labels import STREAM_SAMPLE, Label
from moodwire.models.card import Card
from moodwire.models.router import Router
from moodwire.posts.labels import CLASSES
from moodwire.posts.post import Post
from moodwire_services.runtime.workers import WARM_UP_AFTER
from moodwire_services.store import feedback, snapshots
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.finding import stream_sample
from moodwire_services.stream.followers import HeadFollower

if TYPE_CHECKING:
    from moodwire.learning.learner import HeadLearner

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_LABELS_A_STEP = 500
_SECONDS_BETWEEN_SAMPLES = 2


class _Staleness(NamedTuple):
    """The stream is sampled again once it has grown by this factor, or at all after these seconds."""

    growth: float
    seconds: float


_WHEN_IDLE = _Staleness(1.5, 6 * 3_600)
_WHEN_LEARNING = _Staleness(1.02, 600)  # new corrections may be about a subject that has only just arrived


class HeadLearning:
    """A new learner replays the log from its start, so no optimiser state is ever stored."""

    def __init__(self, database: Database, router: Router, heads: HeadFollower, is_learner: Callable[[], bool]) -> None:
        self._database = database
        self._router = router
        self._heads = heads
        self._is_learner = is_learner
        self._learners: dict[str, HeadLearner] | None = None  # by fingerprint, for each model that has had a label
        self._warm_at = time.monotonic() + WARM_UP_AFTER
        self._reached = 0  # in the log
        self._withdrawal = 0  # the latest that the learners know of
        self._sample = _StreamSample(database, router)

    def step(self) -> float:
        if not self._is_learner():
            return _POLL_SECONDS
        newest = self._database.counter(Counter.FEEDBACK)
        is_published = self._heads.place_in_log >= newest
        if is_published and time.monotonic() < self._warm_at:
            return _POLL_SECONDS
        has_every_label = self._learners is not None and self._reached == newest
        has_outdated_sample = newest > 0 and self._sample.is_outdated()
        if has_every_label and is_published and not has_outdated_sample:
            return _POLL_SECONDS

        # Taken out while it works, so that a failure cannot leave it half-way through a step.
        learners, self._learners = self._learners, None
        withdrawal = self._database.counter(Counter.WITHDRAWAL)
        if learners is None or withdrawal != self._withdrawal:
            learners = {}
            self._learner_for(self._router.cards[0], learners)  # compiles, so that a first label shows at once
            self._reached = 0
            self._withdrawal = withdrawal
        rows = feedback.standing_labels(self._database, self._reached, _LABELS_A_STEP, newest)
        self._learn(rows, learners)
        self._reached = rows[-1].seq if len(rows) == _LABELS_A_STEP else newest
        if self._reached == newest and newest > 0:
            self._publish(learners, is_published)
        self._learners = learners
        return 0

    def catch_up(self) -> None:
        while not self._heads.caught_up:
            self.step()

    def _learn(self, rows: Sequence[AnyRow], learners: dict[str, "HeadLearner"]) -> None:
        """Each label teaches the model that reads its language."""
        languages = self._router.route([Post(row.text, lang=row.lang) for row in rows]).languages
        for card in self._router.cards:
            labels = [
                Label(row.id, row.text, row.topic, row.label, row.fair)
                for row, language in zip(rows, languages, strict=True)
                if self._router.card_for(language) is card and CLASSES[row.label] in card.classes
            ]
            if labels:
                self._learner_for(card, learners).learn(labels)

    def _learner_for(self, card: Card, learners: dict[str, "HeadLearner"]) -> "HeadLearner":
        from moodwire.learning.learner import HeadLearner  # numba is slow to import

        if card.fingerprint not in learners:
            learners[card.fingerprint] = HeadLearner(self._router.model(card.fingerprint))
        return learners[card.fingerprint]

    def _publish(self, learners: dict[str, "HeadLearner"], is_published: bool) -> None:
        if is_published and not self._sample.is_outdated():  # a restart changes no head
            return
        texts = self._sample.texts()
        heads = {model: learner.head(texts.get(model, ())) for model, learner in learners.items()}
        content = snapshots.pack_heads(self._reached, heads)
        was_holding_back = self._heads.progress.holding_back
        self._heads.refresh()
        if self._heads.place_in_log <= self._reached:  # else another learner has got further
            with self._database.writing() as connection:
                name = snapshots.heads_name(self._router.fingerprint)
                snapshots.put_snapshot(connection, name, self._heads.number + 1, content)
            self._heads.refresh()
        if self._heads.progress.holding_back and not was_holding_back:
            log.warning("the latest reviews do not look like a fair sample, and are held back. See GET /v1/model")


class _StreamSample:
    """Stored posts at random, from which a head can tell which words are common."""

    def __init__(self, database: Database, router: Router) -> None:
        self._database = database
        self._router = router
        self._texts: dict[str, list[str]] | None = None
        self._newest_post = database.counter(Counter.POSTS)
        self._drawn_at = time.monotonic()

    def is_outdated(self) -> bool:
        return time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_SAMPLES and self._is_stale(_WHEN_IDLE)

    def texts(self) -> dict[str, list[str]]:
        """By the fingerprint of the model that reads them."""
        if self._texts is None or self._is_stale(_WHEN_LEARNING):
            self._newest_post = self._database.counter(Counter.POSTS)
            self._drawn_at = time.monotonic()
            self._texts = {}
            for post in stream_sample(self._database, STREAM_SAMPLE, seed=0):
                if "skipped" not in post.result:
                    model = self._router.card_for(post.result["lang"]).fingerprint
                    self._texts.setdefault(model, []).append(post.result["text"])
        return self._texts

    def _is_stale(self, staleness: _Staleness) -> bool:
        is_old = time.monotonic() - self._drawn_at > staleness.seconds
        return self._database.counter(Counter.POSTS) > self._newest_post * (1 if is_old else staleness.growth)
