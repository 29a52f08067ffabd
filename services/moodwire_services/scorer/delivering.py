"""Putting results, corrections and deletions on `scored`."""

from collections.abc import Iterable, Iterator, Sequence

import orjson

from moodwire.errors import MoodwireError
from moodwire.posts.records import as_record
from moodwire_services.kafka import feature_records
from moodwire_services.kafka.cluster import topic_and_partition
from moodwire_services.kafka.consuming import Run
from moodwire_services.kafka.dead_letters import DeadLetter, DeadLetters
from moodwire_services.kafka.producing import Outgoing, Producer
from moodwire_services.store import changes
from moodwire_services.store.arrivals import Arrival
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.identity import CONFLICT, Fate
from moodwire_services.stream.batch import Batch
from moodwire_services.stream.pipeline import Pipeline

_POLL_SECONDS = 0.2

Records = dict[str, bytes]  # by post id


class ResultDelivery:
    def __init__(
        self, database: Database, pipeline: Pipeline, producer: Producer, topic: str, dead_letters: DeadLetters
    ) -> None:
        self._database = database
        self._pipeline = pipeline
        self._producer = producer
        self._topic = topic
        self._dead_letters = dead_letters

    def handle_features(self, runs: Sequence[Run]) -> None:
        batches, refused = [], []
        for run in runs:
            for record in run.records:
                try:
                    batches.append(feature_records.decode(record.value() or b""))
                except MoodwireError as error:
                    refused.append(DeadLetter.of_record(record, str(error)))
        self._dead_letters.send(refused)
        self.score_and_deliver(batches)

    def score_and_deliver(self, batches: Iterable[Batch]) -> None:
        self._deliver(self._stored_records(batches))

    def announce_changes(self) -> float:
        """Those that no record of the stream made: corrections, and deletions by REST or with another post."""
        due = changes.unannounced(self._database)
        if not due:
            return _POLL_SECONDS
        self._deliver(changes.present_records(self._database, ids) for ids in [{row.post_id for row in due}])
        changes.mark_announced(self._database, [row.seq for row in due])
        return 0

    def _stored_records(self, batches: Iterable[Batch]) -> Iterator[Records]:
        for batch, stored in self._pipeline.score_and_store(batches):
            fates = zip(batch.arrivals, stored.receipts, strict=True)
            self._dead_letters.send([_conflict(arrival) for arrival, receipt in fates if receipt.fate is Fate.CONFLICT])
            yield stored.records

    def _deliver(self, parts: Iterable[Records]) -> None:
        """A post may be changed, and the change announced, while its older record is on its way. That is said again."""
        latest_change = self._database.counter(Counter.CHANGES)
        sent: Records = {}
        self._producer.deliver(self._topic, _outgoing(parts, sent))
        while (change := self._database.counter(Counter.CHANGES)) != latest_change:
            overtaken = changes.changed_after(self._database, latest_change) & sent.keys()
            present = changes.present_records(self._database, overtaken)
            outdated = {post_id: record for post_id, record in present.items() if record != sent[post_id]}
            if not outdated:
                return
            self._producer.deliver(self._topic, _outgoing([outdated], sent))
            latest_change = change


def _outgoing(parts: Iterable[Records], sent: Records) -> Iterator[Outgoing]:
    for records in parts:
        sent.update(records)
        for post_id, record in records.items():
            yield Outgoing(record, post_id.encode())


def _conflict(arrival: Arrival) -> DeadLetter:
    record = as_record(arrival.event)
    source, offset = arrival.position or (".-0", 0)
    return DeadLetter(CONFLICT, orjson.dumps(record), record["id"].encode(), *topic_and_partition(source), offset)
