"""The featurizer's Kafka consumers."""

from collections.abc import Callable, Iterable, Sequence

from moodwire.posts.records import RecordReader
from moodwire_services.featurizer.reading import read_run
from moodwire_services.kafka.consuming import Consumer, Run
from moodwire_services.kafka.feature_records import feature_records
from moodwire_services.kafka.producing import RECORD_OVERHEAD, Outgoing, Producer
from moodwire_services.replica import Replica
from moodwire_services.stages import Batch
from moodwire_services.workers import Workers

Forward = Callable[[Iterable[tuple[int, Batch]]], None]  # batches, each with its source partition


def consume_posts(
    replica: Replica, workers: Workers, producer: Producer, reader: RecordReader, forward: Forward
) -> None:
    cluster = producer.cluster
    # What comes by REST goes to moodwire's own topic, in the plain form, never into the user's input topic.
    topics = list(dict.fromkeys([cluster.input, cluster.tweets]))
    cluster.ensure(*topics, cluster.dead_letter)

    def handle(runs: Sequence[Run]) -> None:
        forward((run.partition, read_run(run, reader, producer)) for run in runs)

    consumer = Consumer(cluster, workers, "featurizer", topics, handle, may_start=lambda: replica.caught_up)
    consumer.start_from(cluster.settings.start_from, cluster.input)


def to_features_topic(replica: Replica, producer: Producer) -> Forward:
    cluster = producer.cluster
    cluster.ensure(cluster.features)
    room, partitions = cluster.settings.kafka_record_bytes - RECORD_OVERHEAD, cluster.partition_counts[cluster.features]

    def forward(batches: Iterable[tuple[int, Batch]]) -> None:
        records = (
            Outgoing(record, partition=partition % partitions)
            for partition, batch in batches
            for record in feature_records(replica, batch, room)
        )
        producer.deliver(cluster.features, records)

    return forward


def claim_topic_learning(workers: Workers, producer: Producer) -> Consumer:
    """The learner is whichever replica Kafka gives the one partition of an empty topic."""
    cluster = producer.cluster
    cluster.ensure(cluster.learner)
    return Consumer(cluster, workers, "topic-learner", [cluster.learner], lambda runs: None)
