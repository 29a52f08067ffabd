"""Producing, a batch at a time: a delivery ends when the brokers have all of it."""

from collections.abc import Iterable
from typing import NamedTuple

import confluent_kafka
import orjson
from confluent_kafka import KafkaError, KafkaException

from moodwire.posts.post import AuthorDeletion, Event
from moodwire.posts.records import as_record
from moodwire_services.kafka.cluster import Cluster

RECORD_OVERHEAD = 4_096  # room for a key, headers and framing
PLAIN_RECORD = ("moodwire", b"plain")  # the header of a record that has been read once, so field flags are not for it
_DELIVERY_SECONDS = 15
_MOST_KILOBYTES_IN_FLIGHT = 16_000


class Outgoing(NamedTuple):
    value: bytes | None
    key: bytes | None = None
    partition: int = -1  # by key
    headers: list[tuple[str, str | bytes | None]] | None = None


class _Client:
    def __init__(self, cluster: Cluster) -> None:
        self._failures: list[KafkaError] = []
        failures, record_bytes = self._failures, cluster.settings.kafka_record_bytes
        self._producer = confluent_kafka.Producer(
            {
                **cluster.client_options,
                "enable.idempotence": True,
                "partitioner": "murmur2_random",  # as the Java client, so that a key has one partition whoever sends it
                "compression.type": "zstd",
                "compression.level": 1,
                "batch.size": 128 * 1024,
                "linger.ms": 20,
                "message.max.bytes": record_bytes,
                "queue.buffering.max.kbytes": max(_MOST_KILOBYTES_IN_FLIGHT, record_bytes // 512),
                "request.timeout.ms": 8_000,
                "delivery.timeout.ms": _DELIVERY_SECONDS * 1000,
                **cluster.user_options,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: failures.append(error),
            }
        )

    def deliver(self, topic: str, records: Iterable[Outgoing]) -> None:
        produce = self._producer.produce
        for value, key, partition, headers in records:
            while True:
                try:
                    produce(topic, value, key, partition, headers=headers)
                    break
                except BufferError:
                    self._flush()
        self._flush()

    def _flush(self) -> None:
        try:
            unsent = self._producer.flush(_DELIVERY_SECONDS + 5)
        except SystemError as error:  # how a fatal error comes out when delivery reports follow it
            raise (error.__cause__ or error) from None
        if unsent:
            raise KafkaException(KafkaError(KafkaError._MSG_TIMED_OUT))
        if self._failures:
            raise KafkaException(self._failures[0])


class Producer:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._idle: list[_Client] = []

    def deliver(self, topic: str, records: Iterable[Outgoing]) -> None:
        """Returns once every record is acknowledged.

        A delivery has a client to itself, so that it hears of its own failures alone. One that fails is dropped,
        because some errors leave an idempotent client refusing for good.
        """
        with self.cluster.reporting("Write", [topic]):
            try:
                client = self._idle.pop()
            except IndexError:
                client = _Client(self.cluster)
            client.deliver(topic, records)
        self._idle.append(client)

    def publish(self, topic: str, events: Iterable[Event]) -> None:
        """Keyed by id, so that a post's edits and its deletion stay in order."""
        values = ((orjson.dumps(as_record(event), default=str), _key(event)) for event in events)
        self.deliver(topic, (Outgoing(value, key, headers=[PLAIN_RECORD]) for value, key in values))

    def close(self) -> None:
        self._idle.clear()


def _key(event: Event) -> bytes | None:
    post_id = None if isinstance(event, AuthorDeletion) else event.id
    return post_id.encode() if post_id else None
