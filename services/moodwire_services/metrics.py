"""Prometheus metrics. No label value ever comes from a post."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from moodwire.posts.labels import CLASSES

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)

POSTS_IN = Counter("moodwire_posts_in_total", "Posts taken into the stream.", ["source"])
PASSED_OVER = Counter("moodwire_records_passed_over_total", "Records that hold no post, such as likes.")
SCORED = Counter("moodwire_posts_scored_total", "Posts of the stream that got a label.", ["label"])
SKIPPED = Counter("moodwire_posts_skipped_total", "Posts of the stream that got none.", ["reason"])
DEAD_LETTERS = Counter("moodwire_dead_letters_total", "Records sent to the dead-letter topic.")
WATCH_POSTS = Counter("moodwire_watch_posts_total", "Posts by watch term and the label towards it.", ["term", "label"])

FEATURE_SECONDS = Histogram("moodwire_feature_build_seconds", "Building a batch's feature vectors.", buckets=_SECONDS)
FEATURE_POSTS = Counter("moodwire_feature_vectors_total", "Posts whose feature vectors were built.")
INFERENCE_SECONDS = Histogram("moodwire_inference_seconds", "Scoring a batch.", buckets=_SECONDS)
REQUEST_SECONDS = Histogram("moodwire_request_seconds", "Answering a request.", ["route", "status"], buckets=_SECONDS)
STORED_SECONDS = Histogram(
    "moodwire_arrival_to_stored_seconds", "From the earliest arrival in a batch to its commit.", buckets=_SECONDS
)
LAG = Gauge("moodwire_consumer_lag_records", "Records waiting in this replica's partitions.", ["topic"])

TOPICS_ASSIGNED = Counter("moodwire_topics_assigned_total", "Posts that were given a topic on arrival.")
LIVE_TOPICS = Gauge("moodwire_live_topics", "Topics in the snapshot in use.")
LSI_SECONDS = Histogram("moodwire_lsi_update_seconds", "One update of the LSI.", buckets=_SECONDS)

LABELS = Gauge("moodwire_head_labels", "Labels behind the head in use.", ["outcome"])
ACCURACY = Gauge("moodwire_head_accuracy", "Accuracy on labels, each before it was learnt.", ["model"])
HELD_BACK = Gauge("moodwire_head_held_back", "1 while the latest labels are being held back.")

for label in CLASSES:
    SCORED.labels(label)
for reason in ("empty", "language"):
    SKIPPED.labels(reason)
