"""Keeping a process's featurizer and scorer in step with the watch terms, topics and heads in the store."""

import math
import threading

from moodwire.models.featurizer import Featurizer
from moodwire.models.head import Progress
from moodwire.models.router import Router
from moodwire.models.scorer import Scorer
from moodwire.posts.labels import CLASSES
from moodwire.text.lexicon import Lexicon
from moodwire.topics.state import TopicState
from moodwire.watch.terms import WatchTerm
from moodwire.watch.watchlist import Watchlist
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.store import snapshots, watch
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database


class WatchFollower:
    def __init__(self, database: Database, featurizer: Featurizer, metrics: Metrics) -> None:
        self._database = database
        self._featurizer = featurizer
        self._metrics = metrics
        self._current = (0, featurizer.watchlist)
        self._refreshing = threading.Lock()
        self.refresh()

    @property
    def terms(self) -> tuple[WatchTerm, ...]:
        return self._current[1].terms

    def revision_of(self, fingerprint: str) -> int:
        """The revision of the terms that have this fingerprint, or one that no store has if they are outdated."""
        revision, watchlist = self._current
        return revision if watchlist.fingerprint == fingerprint else -1

    def refresh(self) -> None:
        with self._refreshing:
            # Read first, so that the terms are never older than it says.
            revision = self._database.counter(Counter.WATCH)
            if revision == self._current[0]:
                return
            earlier_names = {term.name for term in self.terms}
            watchlist = Watchlist(saved.term for saved in watch.saved_terms(self._database))
            self._current = (revision, watchlist)
            self._featurizer.watchlist = watchlist
            self._renew_metrics(earlier_names)

    def _renew_metrics(self, earlier_names: set[str]) -> None:
        names = {term.name for term in self.terms}
        for label in CLASSES:
            for name in earlier_names - names:
                self._metrics.watch_posts.remove(name, label)
            for name in names:  # at zero from the start, or a share would be missing until its first post
                self._metrics.watch_posts.labels(name, label)


class TopicFollower:
    def __init__(self, database: Database, featurizer: Featurizer, lexicon: Lexicon, metrics: Metrics) -> None:
        self._database = database
        self._featurizer = featurizer
        self._lexicon = lexicon
        self._metrics = metrics
        self.number = 0  # of the snapshot in use
        self._refreshing = threading.RLock()
        self.refresh()

    def refresh(self) -> None:
        with self._refreshing:
            if found := snapshots.newer_snapshot(self._database, snapshots.TOPICS, self.number):
                number, content = found
                self.use(number, TopicState.from_bytes(content, self._lexicon))

    def use(self, number: int, state: TopicState) -> None:
        """Also for this process's own learner, whose snapshot need not be read back."""
        with self._refreshing:
            if number > self.number:
                self._featurizer.topics = state.index() if state.topics else None
                self.number = number
                self._metrics.live_topics.set(len(state.topics))


class HeadFollower:
    """Each model has its own head."""

    def __init__(self, database: Database, scorer: Scorer, router: Router, metrics: Metrics) -> None:
        self._database = database
        self._scorer = scorer
        self._metrics = metrics
        self._own_heads = dict(scorer.heads)  # those in the models' folders
        self._snapshot_name = snapshots.heads_name(router.fingerprint)
        self.number = 0  # of the snapshot in use
        self.place_in_log = 0  # up to which the heads have the labels
        self._log_at_start = database.counter(Counter.FEEDBACK)
        self._refreshing = threading.Lock()
        self.refresh()

    @property
    def caught_up(self) -> bool:
        """Whether the heads have every label that was acknowledged before this process started."""
        return self.place_in_log >= self._log_at_start

    @property
    def progress(self) -> Progress:
        """Of all the heads together."""
        each = [head.progress for head in list(self._scorer.heads.values())]
        return Progress(
            learnt=sum(one.learnt for one in each),
            fair=sum(one.fair for one in each),
            held_back=sum(one.held_back for one in each),
            holding_back=any(one.holding_back for one in each),
            head_right=sum(one.head_right for one in each),
            frozen_right=sum(one.frozen_right for one in each),
        )

    def refresh(self) -> None:
        with self._refreshing:
            if found := snapshots.newer_snapshot(self._database, self._snapshot_name, self.number):
                self.number, content = found
                place_in_log, heads = snapshots.unpack_heads(content)
                self._scorer.heads = self._own_heads | heads
                self.place_in_log = place_in_log
                self._renew_metrics()

    def _renew_metrics(self) -> None:
        progress = self.progress
        self._metrics.labels.labels("learnt").set(progress.learnt)
        self._metrics.labels.labels("held_back").set(progress.held_back)
        self._metrics.held_back.set(progress.holding_back)
        for model, accuracy in (("head", progress.accuracy), ("frozen", progress.frozen_accuracy)):
            self._metrics.accuracy.labels(model).set(math.nan if accuracy is None else accuracy)
