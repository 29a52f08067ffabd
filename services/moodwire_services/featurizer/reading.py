"""From Kafka records to posts, and dead letters for the rest."""

from collections.abc import Callable, Sequence
from typing import Any

from moodwire.errors import InvalidInput, MoodwireError
from moodwire.posts.platforms.connect import holds_change
from moodwire.posts.post import Deletion, Event, Post, Refusal
from moodwire.posts.records import RecordReader, decode_record
from moodwire.posts.times import now
from moodwire_services.kafka.consuming import Run
from moodwire_services.kafka.dead_letters import DeadLetter, DeadLetters
from moodwire_services.kafka.producing import PLAIN_RECORD
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.store.arrivals import Arrival
from moodwire_services.stream.batch import Batch

Headers = Sequence[tuple[str, bytes]]
Decoder = Callable[[bytes | None, Headers], Any]


class RunReader:
    def __init__(
        self, reader: RecordReader, dead_letters: DeadLetters, metrics: Metrics, schema_registry: str | None = None
    ) -> None:
        self._reader = reader
        self._plain_reader = RecordReader()
        self._decode = _registry_decoder(schema_registry) if schema_registry else None
        self._dead_letters = dead_letters
        self._metrics = metrics
        self._last_deleted_keys: dict[str, bytes] = {}  # by partition

    def __call__(self, run: Run) -> Batch:
        arrivals: list[Arrival] = []
        refused: dict[int, DeadLetter] = {}  # by offset, since one record can hold several bad posts
        row_versions: dict[str | None, int] = {}
        moment = now()
        posts = 0
        for record, position in run.positions():
            try:
                events = self._events(record, run.span.source, row_versions)
            except InvalidInput as error:
                events = [Refusal(str(error))]
            if not events:
                self._metrics.passed_over.inc()
            stamp = record.timestamp()[1]
            arrived_at = stamp if 0 < stamp < moment else moment
            for index, event in enumerate(events):
                if isinstance(event, Refusal):
                    refused.setdefault(record.offset(), DeadLetter.of_record(record, event.error))
                    continue
                if isinstance(event, Post):
                    posts += 1
                    event.id = event.id or event.fallback_id or _id_by_place(run, record.offset(), index)
                arrivals.append(Arrival(event, arrived_at, position))
        self._dead_letters.send(list(refused.values()))
        self._metrics.posts_in.labels("kafka").inc(posts)
        return Batch(arrivals, [run.span])

    def _events(self, record: Any, source: str, row_versions: dict[str | None, int]) -> Sequence[Event | Refusal]:
        value, headers = record.value(), record.headers() or ()
        if PLAIN_RECORD in headers:  # moodwire wrote it, so the user's flags have been applied already
            return self._plain_reader(decode_record(value))
        if value is None and record.key() and record.key() == self._last_deleted_keys.get(source):
            return []  # the tombstone that Debezium sends after each delete
        decoded = self._decode(value, headers) if self._decode else decode_record(value)
        events = self._reader(decoded)
        for event in events:
            if isinstance(event, Deletion) and holds_change(decoded):
                self._last_deleted_keys[source] = record.key()
            elif isinstance(event, Post) and event.version and holds_change(decoded):
                # A row can change twice in a millisecond, and only a later version replaces a post.
                event.version = row_versions[event.id] = max(event.version, row_versions.get(event.id, 0) + 1)
        return events


def _registry_decoder(url: str) -> Decoder:
    try:
        from moodwire_services.kafka.decoding import RegistryDecoder
    except ImportError:
        raise MoodwireError("--schema-registry needs its extra: pip install '.[schema-registry]'") from None
    return RegistryDecoder(url)


def _id_by_place(run: Run, offset: int, index: int) -> str:
    """The same whenever the record is read again."""
    return f"{run.span.source}-{offset}.{index}" if index else f"{run.span.source}-{offset}"
