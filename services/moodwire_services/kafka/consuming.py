"""The consumer loop that every service shares."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition, errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor

from moodwire.posts.batches import batched
from moodwire.posts.times import parse_time
from moodwire_services import metrics
from moodwire_services.errors import patiently
from moodwire_services.kafka.cluster import Cluster
from moodwire_services.store.offsets import Span
from moodwire_services.workers import Workers

_POLL_MS = 200
_RECORDS_A_RUN = 600
_CHECK_SECONDS = 2
_COMMIT_SECONDS = 0.5
_REQUEST_MS = 4_000


@dataclass
class Run:
    """Consecutive records of one partition."""

    span: Span
    partition: int
    records: Sequence[Any]

    def positions(self) -> Iterator[tuple[Any, tuple[str, int]]]:
        return ((record, (self.span.source, record.offset)) for record in self.records)


class Consumer:
    """`handle` must store and deliver all that comes of its records before it returns, and bear a repeat."""

    def __init__(
        self,
        cluster: Cluster,
        workers: Workers,
        group: str,
        topics: Sequence[str],
        handle: Callable[[Sequence[Run]], None],
        most_records: int = 3_000,
        may_start: Callable[[], bool] = lambda: True,
    ) -> None:
        self._cluster, self._workers, self._handle, self._may_start = cluster, workers, handle, may_start
        self._name, self._group, self._topics = f"consuming {topics[0]}", cluster.group(group), topics
        self._most_records = most_records
        self._done: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}
        self._checked_at = self._committed_at = 0.0
        self.has_partitions = False
        self._consumer = patiently(self._connect, cluster.patience)
        self._consumer.subscribe(topics)
        workers.add(self._name, self._step, self._close)

    def _step(self) -> float:
        if not self._may_start():
            return 0.1
        # 1. Poll. A rebalance happens in here, so no batch is ever in hand while partitions move.
        with self._reporting():
            polled = self._consumer.poll(_POLL_MS, self._most_records)
        assigned = self._consumer.assignment()
        self.has_partitions = bool(assigned)
        self._done = {partition: offset for partition, offset in self._done.items() if partition in assigned}
        if polled:
            runs = [run for partition, records in polled.items() for run in self._runs(partition, records)]
            # 2. Handle this very batch until it works: the position has moved on, so a new poll would skip it.
            self._workers.insist(self._name, lambda: self._handle(runs))
            self._done |= {partition: records[-1].offset + 1 for partition, records in polled.items()}
        # 3. Only now commit. A commit that is lost costs a replay, which the store ignores.
        with self._reporting():
            if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
                self._commit()
            if time.monotonic() - self._checked_at > _CHECK_SECONDS:
                self._check_lag(assigned)
        return 0

    def _runs(self, partition: TopicPartition, records: Sequence[Any]) -> Iterator[Run]:
        if records[0].offset < self._done.get(partition, 0):  # the topic may have been made anew
            self._workers.insist(self._name, lambda: self._cluster.ensure(partition.topic))
        source = f"{partition.topic}.{self._cluster.topic_ids[partition.topic]}-{partition.partition}"
        # Compaction and transactions leave gaps; what lies between two polls is accounted for too.
        first = min(records[0].offset, self._done.get(partition, records[0].offset))
        for some in batched(records, _RECORDS_A_RUN, lambda record: len(record.value or b"")):
            yield Run(Span(source, first, some[-1].offset + 1), partition.partition, some)
            first = some[-1].offset + 1

    def _commit(self) -> None:
        self._committed_at = time.monotonic()
        due = {
            partition: offset for partition, offset in self._done.items() if self._committed.get(partition) != offset
        }
        # Refused during a rebalance, and then tried again or left to the partition's next owner.
        with suppress(errors.CommitFailedError, errors.RebalanceInProgressError):
            if due:
                self._consumer.commit({p: OffsetAndMetadata(offset) for p, offset in due.items()}, _REQUEST_MS)
            self._committed = dict(self._done)

    def _check_lag(self, assigned: set[TopicPartition]) -> None:
        """Also what notices a lost broker, since a poll just comes back empty."""
        ends = self._consumer.end_offsets(list(assigned) or [TopicPartition(self._topics[0], 0)], _REQUEST_MS)
        for topic in self._topics:
            mine = [partition for partition in assigned & self._consumer.assignment() if partition.topic == topic]
            positions = {partition: self._consumer.position(partition, 100) for partition in mine}
            metrics.LAG.labels(topic).set(sum(max(ends[p] - at, 0) for p, at in positions.items() if at is not None))
        self._checked_at = time.monotonic()

    def _close(self) -> None:
        with suppress(errors.KafkaError):
            self._commit()
        with suppress(errors.KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=_REQUEST_MS)

    def _connect(self) -> Any:
        with self._reporting():
            return KafkaConsumer(
                **self._cluster.client_options,
                group_id=self._group,
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                allow_auto_create_topics=False,
                partition_assignment_strategy=(CooperativeStickyAssignor,),
                session_timeout_ms=8_000,
                heartbeat_interval_ms=1_000,
                fetch_max_wait_ms=_POLL_MS,
                fetch_max_bytes=8 * 1024 * 1024,
                metrics_enabled=False,
            )

    def _reporting(self) -> Any:
        return self._cluster.reporting("Read", self._topics, self._group)

    def start_from(self, where: str, topic: str) -> None:
        """Places a new group by committing for it, so that a crash cannot move its start."""
        if where == "earliest":
            return
        moment = None if where == "latest" else parse_time(where, "--from")
        partitions = [TopicPartition(topic, number) for number in range(self._cluster.partition_counts[topic])]
        with self._reporting(), closing(self._connect()) as placer:
            if any(placer.committed(partition) is not None for partition in partitions):
                return
            starts = placer.end_offsets(partitions)
            if moment is not None:
                found = placer.offsets_for_times(dict.fromkeys(partitions, moment))
                starts |= {partition: place.offset for partition, place in found.items() if place}
            placer.assign(partitions)
            with suppress(errors.CommitFailedError):  # another replica has placed the group and joined it
                placer.commit({partition: OffsetAndMetadata(offset) for partition, offset in starts.items()})
