"""The stream's two stages. `serve` calls one after the other; a cluster puts Kafka between them."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from moodwire.models.features import Features
from moodwire.posts.batches import BATCH_CHARACTERS, batched
from moodwire.posts.post import Event, Post
from moodwire.posts.times import SECOND, now
from moodwire.posts.result import Result
from moodwire_services import metrics
from moodwire_services.replica import Replica
from moodwire_services.store.offsets import Span
from moodwire_services.store.posts import Arrival, store_arrivals

_ENOUGH_POSTS = 500
_SCORING = ThreadPoolExecutor(2, "scoring")


@dataclass
class Batch:
    arrivals: Sequence[Arrival]
    spans: Sequence[Span] = ()
    features: Features | None = None
    fingerprint: str | None = None

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        """Small batches cost nearly as much as large ones. Features are kept if all agree on their make."""
        if len(parts) == 1:
            return parts[0]
        batch = cls([a for part in parts for a in part.arrivals], [span for part in parts for span in part.spans])
        features = [part.features for part in parts if part.features and part.fingerprint == parts[0].fingerprint]
        if len(features) == len(parts):
            batch.features, batch.fingerprint = Features.joined(features), parts[0].fingerprint
        return batch

    @property
    def posts(self) -> list[Post]:
        return [arrival.event for arrival in self.arrivals if isinstance(arrival.event, Post)]


def featurize(replica: Replica, batch: Batch) -> Features:
    """Builds the features, unless the batch has some that this replica would have built."""
    if batch.features is None or batch.fingerprint != replica.fingerprint:
        batch.fingerprint, posts = replica.fingerprint, batch.posts
        with metrics.FEATURE_SECONDS.time():
            batch.features = replica.analyzer.featurizer(posts)
        metrics.FEATURE_POSTS.inc(len(posts))
    return batch.features


def score_and_store(replica: Replica, batches: Iterable[Batch]) -> Iterator[tuple[str, bytes]]:
    """Yields what belongs on `scored`, by id, once it is stored.

    Batches are scored while others are read, stored and sent; the network and the store both let go of the GIL.
    """

    def score(batch: Batch) -> list[Result]:
        features, batch.features = featurize(replica, batch), None  # let go as soon as they are scored
        with metrics.INFERENCE_SECONDS.time():
            return replica.analyzer.scorer(batch.posts, features)

    started = [(batch, _SCORING.submit(score, batch)) for batch in _in_good_sizes(batches)]
    for batch, scoring in started:
        results = scoring.result()
        answers = store_arrivals(replica.database, batch.arrivals, results, batch.spans)
        if batch.arrivals:
            metrics.STORED_SECONDS.observe((now() - min(arrival.arrived_at for arrival in batch.arrivals)) / SECOND)
        _count(results)
        yield from answers


def ingest(replica: Replica, events: Sequence[Event]) -> None:
    """Both stages, for posts that come with no broker."""
    moment = now()
    deque(score_and_store(replica, (Batch([Arrival(event, moment) for event in some]) for some in batched(events))), 0)


def _in_good_sizes(batches: Iterable[Batch]) -> Iterator[Batch]:
    waiting: list[Batch] = []
    for batch in batches:
        waiting.append(batch)
        lengths = [len(post.text) for part in waiting for post in part.posts]
        if len(lengths) >= _ENOUGH_POSTS or 2 * sum(lengths) >= BATCH_CHARACTERS:
            yield Batch.joined(waiting)
            waiting = []
    if waiting:
        yield Batch.joined(waiting)


def _count(results: Sequence[Result]) -> None:
    for (label, reason), count in Counter((result["label"], result.get("skipped")) for result in results).items():
        (metrics.SKIPPED.labels(reason) if reason else metrics.SCORED.labels(label)).inc(count)
    metrics.TOPICS_ASSIGNED.inc(sum(result["topic_id"] is not None for result in results))
    verdicts = Counter((t["topic"], t["label"]) for result in results for t in result["targets"] if t["label"])
    for (term, label), count in verdicts.items():
        metrics.WATCH_POSTS.labels(term, label).inc(count)
