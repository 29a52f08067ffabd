"""A process's copy of the model, kept in step with the head, topics and watch terms in the store."""

import threading

from moodwire.analyzer import Analyzer
from moodwire.models.head import Head, Progress
from moodwire.posts.labels import CLASSES
from moodwire.models.interface import Model
from moodwire.topics.state import TopicState
from moodwire_services import metrics
from moodwire_services.store import feedback, snapshots, watch
from moodwire_services.store.database import Database

_REFRESH_SECONDS = 0.2


class Replica:
    def __init__(self, database: Database, model: Model, *, scores: bool = True) -> None:
        self.database, self.model = database, model
        self.analyzer = Analyzer(model)
        self.head_number = self.topics_number = 0
        self._scores = scores
        self._watch_revision = 0
        self._log_at_start = database.counter(feedback.LOG) if scores else 0
        self._refreshing = threading.RLock()
        self.refresh()

    @property
    def caught_up(self) -> bool:
        """Whether the head has every label that was acknowledged before this process started."""
        return self.head_number >= self._log_at_start

    @property
    def progress(self) -> Progress:
        head = self.analyzer.scorer.head
        return head.progress if head else Progress()

    @property
    def fingerprint(self) -> str:
        """Features are interchangeable between replicas that agree on this."""
        return f"{self.model.fingerprint}/{self._watch_revision}"

    def refresh(self) -> float:
        with self._refreshing:
            self._refresh_watch()
            if found := snapshots.newer_snapshot(self.database, snapshots.TOPICS, self.topics_number):
                self.use_topics(found[0], TopicState.from_bytes(found[1], self.model.lexicon))
            if self._scores:
                self._refresh_head()
        return _REFRESH_SECONDS

    def use_topics(self, number: int, state: TopicState) -> None:
        """Also for this process's own learner, whose snapshot need not be read back."""
        with self._refreshing:
            if number > self.topics_number:
                self.analyzer.featurizer.assigner = state.index() if state.topics else None
                self.topics_number = number
                metrics.LIVE_TOPICS.set(len(state.topics))

    def _refresh_watch(self) -> None:
        revision = self.database.counter(watch.REVISION)
        if revision == self._watch_revision:
            return
        before = {term.name for term in self.analyzer.featurizer.watchlist.terms}
        terms = [saved.term for saved in watch.saved_terms(self.database)]
        self.analyzer.watch(terms)
        self._watch_revision = revision
        for label in CLASSES:
            for name in before - {term.name for term in terms}:
                metrics.WATCH_POSTS.remove(name, label)
            for term in terms:  # at zero from the start, or a share would be missing until its first post
                metrics.WATCH_POSTS.labels(term.name, label)

    def _refresh_head(self) -> None:
        name = snapshots.head_name(self.model.fingerprint)
        if found := snapshots.newer_snapshot(self.database, name, self.head_number):
            self.analyzer.scorer.head = Head.from_bytes(found[1])
            self.head_number = found[0]
            progress = self.progress
            metrics.LABELS.labels("learnt").set(progress.learnt)
            metrics.LABELS.labels("held_back").set(progress.seen - progress.learnt)
            metrics.HELD_BACK.set(progress.held_back)
            for model, right in (("head", progress.head_right), ("frozen", progress.frozen_right)):
                metrics.ACCURACY.labels(model).set(right / progress.seen if progress.seen else float("nan"))
