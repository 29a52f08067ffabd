"""From Kafka records to posts, and dead letters for the rest."""

from moodwire.errors import InvalidInput
from moodwire.posts.post import Post, Refusal
from moodwire.posts.records import RecordReader, decode_record
from moodwire.posts.times import now
from moodwire_services.kafka.consuming import Run
from moodwire_services.kafka.dead_letters import DeadLetter, DeadLetters
from moodwire_services.kafka.producing import PLAIN_RECORD
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.store.arrivals import Arrival
from moodwire_services.stream.batch import Batch


class RunReader:
    def __init__(self, reader: RecordReader, dead_letters: DeadLetters, metrics: Metrics) -> None:
        self._reader = reader
        self._plain_reader = RecordReader()
        self._dead_letters = dead_letters
        self._metrics = metrics

    def __call__(self, run: Run) -> Batch:
        arrivals: list[Arrival] = []
        refused: dict[int, DeadLetter] = {}  # by offset, since one record can hold several bad posts
        moment = now()
        posts = 0
        for record, position in run.positions():
            is_plain = PLAIN_RECORD in (record.headers() or ())
            read_record = self._plain_reader if is_plain else self._reader
            try:
                events = read_record(decode_record(record.value()))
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


def _id_by_place(run: Run, offset: int, index: int) -> str:
    """The same whenever the record is read again."""
    return f"{run.span.source}-{offset}.{index}" if index else f"{run.span.source}-{offset}"
