"""From Kafka records to posts, and dead letters for the rest."""

from confluent_kafka import Message

from moodwire.errors import InvalidInput
from moodwire.posts.post import Post, Refusal
from moodwire.posts.records import RecordReader, decode_record
from moodwire.posts.times import now
from moodwire_services import metrics
from moodwire_services.kafka.consuming import Run
from moodwire_services.kafka.producing import Producer
from moodwire_services.stages import Batch
from moodwire_services.store.posts import Arrival


def read_run(run: Run, reader: RecordReader, producer: Producer) -> Batch:
    arrivals: list[Arrival] = []
    refused: list[tuple[Message, str]] = []
    moment, posts = now(), 0
    for record, position in run.positions():
        try:
            events = reader(decode_record(record.value()))
        except InvalidInput as error:
            events = [Refusal(str(error))]
        if not events:
            metrics.PASSED_OVER.inc()
        stamp = record.timestamp()[1]
        arrived_at = stamp if 0 < stamp < moment else moment
        for index, event in enumerate(events):
            if isinstance(event, Refusal):
                if not refused or refused[-1][0] is not record:
                    refused.append((record, event.error))
                continue
            if isinstance(event, Post):
                posts += 1
                event.id = event.id or f"{run.span.source}-{record.offset()}" + (f".{index}" if index else "")
            arrivals.append(Arrival(event, arrived_at, position))
    producer.dead_letter(refused)
    metrics.POSTS_IN.labels("kafka").inc(posts)
    return Batch(arrivals, [run.span])
