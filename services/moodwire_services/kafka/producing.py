"""Producing, a batch at a time: a delivery ends when the brokers have all of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import confluent_kafka
import orjson
from confluent_kafka import KafkaError, KafkaException, Message

from moodwire.posts.post import Event
from moodwire.posts.records import as_record
from moodwire_services import metrics
from moodwire_services.kafka.cluster import Cluster

RECORD_OVERHEAD = 4_096  # room for a key, headers and framing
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
        encoded = ((orjson.dumps(as_record(event), default=str), event.id) for event in events)
        self.deliver(topic, (Outgoing(value, key.encode() if key else None) for value, key in encoded))

    def dead_letter(self, refused: Sequence[tuple[Message, str]]) -> None:
        """Each consumed record's bytes, with the reason and origin in headers."""
        if refused:
            self.deliver(self.cluster.dead_letter, [self._dead_letter(*entry) for entry in refused])
            metrics.DEAD_LETTERS.inc(len(refused))

    def close(self) -> None:
        self._idle.clear()

    def _dead_letter(self, record: Message, reason: str) -> Outgoing:
        value, room = record.value(), self.cluster.settings.kafka_record_bytes - RECORD_OVERHEAD
        headers = {
            "reason": reason[:500],
            "topic": record.topic(),
            "partition": record.partition(),
            "offset": record.offset(),
        }
        if value and len(value) > room:
            headers["truncated-from"] = len(value)
        return Outgoing(
            value and value[:room],
            (record.key() or b"")[:1024] or None,
            headers=[(name, str(said).encode(errors="replace")) for name, said in headers.items()],
        )
