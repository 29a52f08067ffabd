"""The stream's two stages. `serve` calls one after the other; a cluster puts Kafka between them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from moodwire.models.features import Features
from moodwire.models.featurizer import Featurizer
from moodwire.models.router import Router
from moodwire.models.scorer import Scorer
from moodwire.posts.batches import batched
from moodwire.posts.post import Event, Post
from moodwire.posts.result import Result
from moodwire.posts.times import SECOND, now
from moodwire.text.search import fingerprints
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.store.arrivals import Arrival, Stored, as_stored, store_arrivals
from moodwire_services.store.copies import CopyMarker
from moodwire_services.store.database import Database
from moodwire_services.store.identity import Receipt
from moodwire_services.store.stored import StoredPost
from moodwire_services.store.watch import TermsHaveChanged
from moodwire_services.stream.batch import Batch, in_good_sizes
from moodwire_services.stream.followers import WatchFollower

_SCORING_THREADS = 2


def base_model_of(router: Router) -> str:
    """Names everything but the heads that a post's label depends on."""
    return f"{router.fingerprint[:6]}{router.effort[0]}"


class FeatureStage:
    def __init__(self, featurizer: Featurizer, metrics: Metrics) -> None:
        self._featurizer = featurizer
        self._metrics = metrics

    def __call__(self, batch: Batch) -> Batch:
        return Batch(batch.arrivals, batch.spans, self.features_of(batch))

    def features_of(self, batch: Batch) -> Features:
        """Those that it has are used only if this featurizer would have made the same."""
        if batch.features and self._featurizer.would_make(batch.features):
            return batch.features
        posts = batch.posts
        self._metrics.feature_posts.inc(len(posts))
        with self._metrics.feature_seconds.time():
            return self._featurizer(posts)


class _Scored(NamedTuple):
    posts: list[StoredPost]
    watch_fingerprint: str


class Pipeline:
    def __init__(
        self,
        database: Database,
        feature_stage: FeatureStage,
        scorer: Scorer,
        base_model: str,
        watch: WatchFollower,
        metrics: Metrics,
    ) -> None:
        self._copies = CopyMarker(database)
        self._feature_stage = feature_stage
        self._scorer = scorer
        self._base_model = base_model
        self._watch = watch
        self._metrics = metrics
        self._threads = ThreadPoolExecutor(_SCORING_THREADS, "scoring")

    def score_and_store(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Stored]]:
        """Batches are scored while others are read, stored and sent: the network and the store let go of the GIL."""
        started = [(batch, self._threads.submit(self._score, batch)) for batch in in_good_sizes(batches)]
        started.reverse()
        while started:  # each is let go of once it is stored
            batch, scoring = started.pop()
            yield batch, self._store(batch, scoring.result())

    def ingest(self, events: Sequence[Event]) -> list[Receipt]:
        """Both stages, for posts that come with no broker."""
        moment = now()
        batches = (Batch([Arrival(event, moment) for event in some]) for some in batched(events))
        return [receipt for _, stored in self.score_and_store(batches) for receipt in stored.receipts]

    def _score(self, batch: Batch) -> _Scored:
        features = self._feature_stage.features_of(batch)
        batch.features = None
        posts = batch.posts
        with self._metrics.inference_seconds.time():
            results = self._scorer(posts, features)
        arrival_times = [arrival.arrived_at for arrival in batch.arrivals if isinstance(arrival.event, Post)]
        rows = zip(posts, results, fingerprints([post.text for post in posts]), arrival_times, strict=True)
        offered = [as_stored(post, result, words, self._base_model, at) for post, result, words, at in rows]
        return _Scored(offered, features.watch_fingerprint)

    def _store(self, batch: Batch, scored: _Scored) -> Stored:
        while True:
            try:
                revision = self._watch.revision_of(scored.watch_fingerprint)
                stored = store_arrivals(self._copies, batch.arrivals, scored.posts, revision, batch.spans)
                break
            except TermsHaveChanged:
                self._watch.refresh()
                scored = self._score(batch)
        if batch.arrivals:
            earliest = min(arrival.arrived_at for arrival in batch.arrivals)
            self._metrics.stored_seconds.observe((now() - earliest) / SECOND)
        self._count([post.result for post in scored.posts])
        return stored

    def _count(self, results: Sequence[Result]) -> None:
        metrics = self._metrics
        for label, count in Counter(result["label"] for result in results if result["label"]).items():
            metrics.scored.labels(label).inc(count)
        for reason, count in Counter(result["skipped"] for result in results if not result["label"]).items():
            metrics.skipped.labels(reason).inc(count)
        metrics.topics_assigned.inc(sum(result["topic_id"] is not None for result in results))
        verdicts = Counter((one["topic"], one["label"]) for result in results for one in result["targets"])
        for (term, label_towards_it), count in verdicts.items():
            if label_towards_it:
                metrics.watch_posts.labels(term, label_towards_it).inc(count)
