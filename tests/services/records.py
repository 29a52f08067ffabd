"""Producing and consuming as anybody's Kafka client would."""

import json
from contextlib import closing

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from tests.launchers import eventually


def produce(broker, topic, values, **send):
    """A value that is not bytes or None is sent as JSON."""
    with closing(KafkaProducer(bootstrap_servers=broker.address, linger_ms=50, batch_size=200_000)) as producer:
        encoded = (
            value if value is None or isinstance(value, bytes) else json.dumps(value).encode() for value in values
        )
        sent = [producer.send(topic, value, **{"key": b"k" if value is None else None, **send}) for value in encoded]
        producer.flush()
        assert all(future.succeeded() for future in sent)


def consume(broker, topic):
    """Every record that the topic holds now, a partition at a time."""
    with closing(
        KafkaConsumer(bootstrap_servers=broker.address, auto_offset_reset="earliest", max_poll_records=10_000)
    ) as consumer:
        partitions = [
            TopicPartition(topic, number) for number in eventually(lambda: consumer.partitions_for_topic(topic))
        ]
        consumer.assign(partitions)
        ends = consumer.end_offsets(partitions)
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            for records in consumer.poll(200).values():
                yield from records
