"""Joining a process to Kafka, as one of the three services or as all of them."""

from contextlib import closing
from functools import partial

from moodwire_services.assembly import Process, add_housekeeping, add_routes, add_topic_learning
from moodwire_services.featurizer.consuming import claim_topic_learning, consume_posts, to_features_topic
from moodwire_services.kafka.cluster import Cluster
from moodwire_services.kafka.producing import Producer
from moodwire_services.scorer.consuming import consume_features, consume_feedback, score_and_deliver
from moodwire_services.settings import KafkaSettings


def connect(p: Process, settings: KafkaSettings) -> Producer:
    return p.closing.enter_context(closing(Producer(Cluster(settings, p.patience))))


def add_all_three(p: Process, producer: Producer) -> None:
    producer.cluster.ensure(producer.cluster.scored)
    consume_posts(
        p.replica,
        p.workers,
        producer,
        p.reader,
        lambda batches: score_and_deliver(p.replica, producer, (batch for _, batch in batches)),
    )
    consume_feedback(p.replica, p.workers, producer)
    add_gateway(p, producer)


def add_featurizer(p: Process, producer: Producer) -> None:
    consume_posts(p.replica, p.workers, producer, p.reader, to_features_topic(p.replica, producer))
    token = claim_topic_learning(p.workers, producer)
    add_topic_learning(p, lambda: token.has_partitions)


def add_scorer(p: Process, producer: Producer) -> None:
    consume_features(p.replica, p.workers, producer)
    token = consume_feedback(p.replica, p.workers, producer)
    add_housekeeping(p, lambda: token.has_partitions)


def add_gateway(p: Process, producer: Producer) -> None:
    """Posts that come by REST join the stream in Kafka, so that they too reach `scored`."""
    cluster = producer.cluster
    cluster.ensure(cluster.tweets)
    p.workers.add("reaching Kafka", partial(cluster.check, cluster.tweets))
    add_routes(p, partial(producer.publish, cluster.tweets))
