"""Producing, a batch at a time: nothing more is sent until the brokers have all of the last."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import orjson
from kafka import KafkaProducer
from kafka.errors import KafkaError

from moodwire.posts.post import Event
from moodwire.posts.records import as_record
from moodwire_services import metrics
from moodwire_services.kafka.cluster import Cluster

RECORD_OVERHEAD = 4_096  # room for a key, headers and framing
_DELIVERY_SECONDS = 20
_MOST_IN_FLIGHT = 16_000_000  # bytes


class Outgoing(NamedTuple):
    value: bytes | None
    key: bytes | None = None
    headers: list[tuple[str, bytes]] | None = None
    partition: int | None = None


class Producer:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._connecting = threading.Lock()
        self._client: Any = None

    def deliver(self, topic: str, records: Iterable[Outgoing]) -> None:
        """Returns once every record is acknowledged."""
        with self.cluster.reporting("Write", [topic]), self._connected() as client:
            sent, in_flight = [], 0
            for record in records:
                sent.append(client.send(topic, *record))
                in_flight += len(record.value or b"")
                if in_flight > _MOST_IN_FLIGHT:  # the client has no back-pressure of its own
                    _wait_for(client, sent)
                    sent, in_flight = [], 0
            _wait_for(client, sent)

    def publish(self, topic: str, events: Iterable[Event]) -> None:
        """Keyed by id, so that a post's edits and its deletion stay in order."""
        encoded = ((orjson.dumps(as_record(event), default=str), event.id) for event in events)
        self.deliver(topic, (Outgoing(value, key.encode() if key else None) for value, key in encoded))

    def dead_letter(self, refused: Sequence[tuple[Any, str]]) -> None:
        """Each consumed record's bytes, with the reason and origin in headers."""
        self.deliver(self.cluster.dead_letter, [self._dead_letter(*entry) for entry in refused])
        metrics.DEAD_LETTERS.inc(len(refused))

    def close(self) -> None:
        if self._client:
            with suppress(KafkaError):  # whatever is still unsent was never acknowledged
                self._client.close(1)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """A client that has failed is replaced, because some errors leave an idempotent one refusing for good."""
        with self._connecting:
            client = self._client = self._client or KafkaProducer(
                **self.cluster.client_options,
                allow_auto_create_topics=False,
                compression_type="zstd",
                batch_size=128 * 1024,
                linger_ms=200,  # `deliver` flushes; this only stops the sender from waking mid-batch
                max_request_size=self.cluster.settings.kafka_record_bytes,
                max_block_ms=5_000,
                request_timeout_ms=8_000,
                delivery_timeout_ms=(_DELIVERY_SECONDS - 5) * 1000,
                metrics_enabled=False,
            )
        try:
            yield client
        except KafkaError:
            with self._connecting:
                if self._client is client:
                    self.close()
                    self._client = None
            raise

    def _dead_letter(self, record: Any, reason: str) -> Outgoing:
        headers = {
            "reason": reason[:500],
            "topic": record.topic,
            "partition": record.partition,
            "offset": record.offset,
        }
        room = self.cluster.settings.kafka_record_bytes - RECORD_OVERHEAD
        if len(record.value or b"") > room:
            headers["truncated-from"] = len(record.value)
        encoded = [(name, str(value).encode(errors="replace")) for name, value in headers.items()]
        key = (record.key or b"")[:1024] or (b"" if record.value is None else None)  # one of the two must be there
        return Outgoing(record.value and record.value[:room], key, encoded)


def _wait_for(client: Any, sent: Sequence[Any]) -> None:
    if sent:
        client.flush(_DELIVERY_SECONDS)
    for future in sent:
        if not future.succeeded():
            future.get(_DELIVERY_SECONDS)
