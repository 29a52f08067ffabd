"""The scorer's Kafka consumers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from moodwire.errors import InvalidInput, MoodwireError
from moodwire.learning.labels import read_label
from moodwire.posts.fields import parse_json
from moodwire_services.kafka import feature_records
from moodwire_services.kafka.consuming import Consumer, Run
from moodwire_services.kafka.producing import Outgoing, Producer
from moodwire_services.replica import Replica
from moodwire_services.stages import Batch, score_and_store
from moodwire_services.store.feedback import append_labels
from moodwire_services.store.posts import DELETIONS, deletions_among
from moodwire_services.store.selection import text_and_topic
from moodwire_services.workers import Workers

_FEATURE_RECORDS_A_POLL = 6


def score_and_deliver(replica: Replica, producer: Producer, batches: Iterable[Batch]) -> None:
    database, sent = replica.database, list[str]()

    def records(answers: Iterable[tuple[str, bytes]]) -> Iterator[Outgoing]:
        for post_id, document in answers:
            sent.append(post_id)
            yield Outgoing(document, post_id.encode())

    deletions = database.counter(DELETIONS)
    producer.deliver(producer.cluster.scored, records(score_and_store(replica, batches)))
    # Another replica may have deleted one of these, and said so, before its result went out. Say so again.
    if database.counter(DELETIONS) != deletions:
        producer.deliver(producer.cluster.scored, records(deletions_among(database, sent)))


def consume_features(replica: Replica, workers: Workers, producer: Producer) -> None:
    cluster = producer.cluster
    cluster.ensure(cluster.features, cluster.scored, cluster.dead_letter)

    def handle(runs: Sequence[Run]) -> None:
        batches, refused = [], []
        for record in chain.from_iterable(run.records for run in runs):
            try:
                batches.append(feature_records.decode(record.value() or b"", replica.fingerprint))
            except MoodwireError as error:
                refused.append((record, str(error)))
        producer.dead_letter(refused)
        score_and_deliver(replica, producer, batches)

    Consumer(cluster, workers, "scorer", [cluster.features], handle, _FEATURE_RECORDS_A_POLL, lambda: replica.caught_up)


def consume_feedback(replica: Replica, workers: Workers, producer: Producer) -> Consumer:
    """The group is the model's own, so that in a rolling upgrade both versions have a learner."""
    cluster = producer.cluster
    cluster.ensure(cluster.feedback, cluster.dead_letter)
    stored_text = partial(text_and_topic, replica.database)

    def handle(runs: Sequence[Run]) -> None:
        labels = []
        refused: list[tuple[Any, str]] = []
        for record, position in chain.from_iterable(run.positions() for run in runs):
            try:
                labels.append(
                    (read_label(parse_json(record.value() or b""), stored_text, replica.model.classes), position)
                )
            except InvalidInput as error:
                refused.append((record, str(error)))
        producer.dead_letter(refused)
        append_labels(replica.database, labels, [run.span for run in runs])

    return Consumer(cluster, workers, f"feedback.{replica.model.fingerprint}", [cluster.feedback], handle)
