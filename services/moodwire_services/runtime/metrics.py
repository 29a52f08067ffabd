"""Prometheus metrics. No label value ever comes from a post."""

from collections.abc import Sequence
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    GCCollector,
    Histogram,
    PlatformCollector,
    ProcessCollector,
    disable_created_metrics,
)

from moodwire.posts.labels import CLASSES
from moodwire.posts.result import SkipReason

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        for collector in (ProcessCollector, PlatformCollector, GCCollector):
            collector(registry=self.registry)
        counter, gauge, seconds = self._counter, self._gauge, self._seconds

        self.posts_in = counter("posts_in_total", "Posts taken into the stream.", ["source"])
        self.passed_over = counter("records_passed_over_total", "Records that hold no post, such as likes.")
        self.scored = counter("posts_scored_total", "Posts of the stream that got a label.", ["label"])
        self.skipped = counter("posts_skipped_total", "Posts of the stream that got none.", ["reason"])
        self.dead_letters = counter("dead_letters_total", "Records sent to the dead-letter topic.")
        self.watch_posts = counter("watch_posts_total", "Posts by watch term and label towards it.", ["term", "label"])

        self.feature_seconds = seconds("feature_build_seconds", "Building a batch's feature vectors.")
        self.feature_posts = counter("feature_vectors_total", "Posts whose feature vectors were built.")
        self.inference_seconds = seconds("inference_seconds", "Scoring a batch.")
        self.request_seconds = seconds("request_seconds", "Answering a request.", ["route", "status"])
        self.stored_seconds = seconds("arrival_to_stored_seconds", "From a batch's earliest arrival to its commit.")
        self.lag = gauge("consumer_lag_records", "Records waiting in this replica's partitions.", ["topic"])

        self.topics_assigned = counter("topics_assigned_total", "Posts that were given a topic on arrival.")
        self.live_topics = gauge("live_topics", "Topics in the snapshot in use.")
        self.lsi_seconds = seconds("lsi_update_seconds", "One update of the LSI.")

        self.labels = gauge("head_labels", "Labels behind the heads in use.", ["outcome"])
        self.accuracy = gauge("head_accuracy", "Accuracy on reviews, each before it was learnt.", ["model"])
        self.held_back = gauge("head_held_back", "1 while the latest reviews are being held back.")

        for label in CLASSES:
            self.scored.labels(label)
        for reason in get_args(SkipReason):
            self.skipped.labels(reason)

    def _counter(self, name: str, description: str, labels: Sequence[str] = ()) -> Counter:
        return Counter(name, description, labels, "moodwire", registry=self.registry)

    def _gauge(self, name: str, description: str, labels: Sequence[str] = ()) -> Gauge:
        return Gauge(name, description, labels, "moodwire", registry=self.registry)

    def _seconds(self, name: str, description: str, labels: Sequence[str] = ()) -> Histogram:
        return Histogram(name, description, labels, "moodwire", registry=self.registry, buckets=_SECONDS)
