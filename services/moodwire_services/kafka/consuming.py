"""The consumer loop that every service shares."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

import confluent_kafka
from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, KafkaError, KafkaException, TopicPartition

from moodwire.posts.batches import batched
from moodwire.posts.times import parse_time
from moodwire_services.kafka.cluster import Cluster, source_name
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.runtime.workers import Workers
from moodwire_services.store.offsets import Position, Span

_POLL_SECONDS = 0.1  # between batches that are not full: a batch has a fixed cost of about a hundred posts
_RECORDS_A_RUN = 1_000
_CHECK_SECONDS = 2
_COMMIT_SECONDS = 0.5
_REQUEST_SECONDS = 4
_NOT_OURS_TO_COMMIT = (
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.UNKNOWN_MEMBER_ID,
    KafkaError._ASSIGNMENT_LOST,
)
_OPTIONS = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "auto.offset.reset": "earliest",
    "isolation.level": "read_committed",
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 8_000,
    "heartbeat.interval.ms": 1_000,
    "fetch.wait.max.ms": 200,
    # What is fetched ahead is bounded, and topped up at once: by default a full queue pauses fetching for a second.
    "max.partition.fetch.bytes": 128 * 1024,
    "queued.max.messages.kbytes": 4 * 1024,
    "queued.min.messages": 6_000,
    "fetch.queue.backoff.ms": 20,
}

Partition = tuple[str, int]


@dataclass
class Run:
    """Consecutive records of one partition."""

    span: Span
    partition: int
    records: Sequence[Any]

    def positions(self) -> Iterator[tuple[Any, Position]]:
        source = self.span.source
        return ((record, (source, record.offset())) for record in self.records)


class Consumer:
    """`handle` must store and deliver all that comes of its records before it returns, and bear a repeat."""

    def __init__(
        self,
        cluster: Cluster,
        workers: Workers,
        metrics: Metrics,
        group: str,
        topics: Sequence[str],
        handle: Callable[[Sequence[Run]], None],
        most_records: int = 4_000,
        may_start: Callable[[], bool] = lambda: True,
    ) -> None:
        self._cluster = cluster
        self._workers = workers
        self._metrics = metrics
        self._handle = handle
        self._may_start = may_start
        self._name = f"consuming {topics[0]}"
        self._group = cluster.group(group)
        self._topics = topics
        self._most_records = most_records
        self._topic_ids = dict(cluster.topic_ids)
        self._done: dict[Partition, int] = {}
        self._committed: dict[Partition, int] = {}
        self._polled_at = self._checked_at = self._committed_at = 0.0
        self._denial: KafkaError | None = None
        self._subscribed = self.has_partitions = False
        options = cluster.client_options | _OPTIONS | cluster.user_options | {"group.id": self._group}
        self._consumer = confluent_kafka.Consumer(options)
        workers.add(self._name, self._step, self._close)

    def _step(self) -> float:
        if not self._subscribed:
            if not self._may_start():
                return 0.1
            self._consumer.subscribe(list(self._topics), on_revoke=self._forget)
            self._subscribed = True
        # 1. Poll. A rebalance happens in here, and takes a moved partition's records out of the batch.
        polled, error = self._poll()
        self.has_partitions = bool(self._consumer.assignment())
        check_is_due = time.monotonic() - self._checked_at > _CHECK_SECONDS
        if polled or check_is_due:
            renewed = self._workers.retry(self._name, self._restart_renewed_topics)
            polled = {partition: records for partition, records in polled.items() if partition[0] not in renewed}
        if polled:
            runs = [run for partition, records in polled.items() for run in self._runs(partition, records)]
            # 2. Handle this very batch until it works: the position has moved on, so a new poll would skip it.
            self._workers.retry(self._name, lambda: self._handle(runs))
            self._done |= {partition: records[-1].offset() + 1 for partition, records in polled.items()}
        # 3. Only now commit. A commit that is lost costs a replay, which the store ignores.
        with self._reporting():
            if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
                self._commit()
            if error:
                raise KafkaException(error)
            if check_is_due:
                self._check_lag()
        return 0

    def _poll(self) -> tuple[dict[Partition, list[Any]], KafkaError | None]:
        polled: dict[Any, list[Any]] = defaultdict(list)
        error = None
        records = self._consumer.consume(self._most_records, max(self._polled_at + _POLL_SECONDS - time.monotonic(), 0))
        self._polled_at = time.monotonic()
        for record in records:
            if record.error():
                error = record.error()
            else:
                polled[record.topic(), record.partition()].append(record)
        # The client tells of a denial once, and then tries again in silence.
        if error and error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            self._denial = error
        elif polled:
            self._denial = None
        return polled, error or self._denial

    def _forget(self, _: object, revoked: Sequence[TopicPartition]) -> None:
        for one in revoked:
            self._done.pop((one.topic, one.partition), None)

    def _runs(self, partition: Partition, records: Sequence[Any]) -> Iterator[Run]:
        (topic, number), start = partition, records[0].offset()
        source = source_name(topic, self._topic_ids[topic], number)
        # Compaction and transactions leave gaps; what lies between two polls is accounted for too.
        first = min(start, self._done.get(partition, start))
        for some in batched(records, _RECORDS_A_RUN, len):
            yield Run(Span(source, first, some[-1].offset() + 1), number, some)
            first = some[-1].offset() + 1

    def _commit(self) -> None:
        self._committed_at = time.monotonic()
        due = [TopicPartition(*partition, at) for partition, at in self._done.items() - self._committed.items()]
        if not due or self._try_to_commit(due):
            self._committed = dict(self._done)

    def _try_to_commit(self, offsets: list[TopicPartition]) -> bool:
        """False during a rebalance: it is then tried again, or left to the partition's next owner."""
        try:
            return not any(one.error for one in self._consumer.commit(offsets=offsets, asynchronous=False))
        except KafkaException as error:
            if error.args[0].code() in _NOT_OURS_TO_COMMIT:
                return False
            raise

    def _restart_renewed_topics(self) -> set[str]:
        """Those that were deleted and made anew. The client would keep its place in the old one, and skip records."""
        self._cluster.look_up(self._topics)
        topic_ids = dict(self._cluster.topic_ids)
        renewed = {topic for topic in self._topics if topic_ids[topic] != self._topic_ids[topic]}
        with self._reporting():
            for one in self._consumer.assignment():
                if one.topic in renewed:
                    self._consumer.seek(TopicPartition(one.topic, one.partition, OFFSET_BEGINNING))
                    self._forget(None, [one])
        self._topic_ids = topic_ids
        return renewed

    def _check_lag(self) -> None:
        # Asked in order to notice a denied group, since a poll just comes back empty.
        self._consumer.committed([TopicPartition(self._topics[0], 0)], _REQUEST_SECONDS)
        lags = dict.fromkeys(self._topics, 0)
        for position in self._consumer.position(self._consumer.assignment()):
            _, end = self._consumer.get_watermark_offsets(position, cached=True)
            lags[position.topic] += end - position.offset if 0 <= position.offset < end else 0
        for topic, lag in lags.items():
            self._metrics.lag.labels(topic).set(lag)
        self._checked_at = time.monotonic()

    def _close(self) -> None:
        with suppress(KafkaException):
            self._commit()
        self._consumer.close()

    def _reporting(self) -> AbstractContextManager[None]:
        return self._cluster.reporting("Read", self._topics, self._group)

    def start_from(self, where: str, topic: str) -> None:
        """Places a new group by committing for it, so that a crash cannot move its start.

        The commit is refused if another replica has placed the group and joined it.
        """
        if where == "earliest":
            return
        moment = OFFSET_END if where == "latest" else parse_time(where, "--from")
        partitions = [TopicPartition(topic, number, moment) for number in range(self._cluster.partition_counts[topic])]
        with self._reporting():
            if any(one.offset >= 0 for one in self._consumer.committed(partitions, 3 * _REQUEST_SECONDS)):
                return
            starts = self._consumer.offsets_for_times(partitions, _REQUEST_SECONDS)
            for start in starts:
                if start.error:
                    raise KafkaException(start.error)
                if start.offset < 0:  # no record is that late
                    start.offset = self._consumer.get_watermark_offsets(start, _REQUEST_SECONDS)[1]
            self._try_to_commit(starts)
