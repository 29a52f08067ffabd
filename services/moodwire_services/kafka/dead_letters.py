"""Records that were refused, each with the reason and its origin in headers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from moodwire_services.kafka.producing import RECORD_OVERHEAD, Outgoing, Producer
from moodwire_services.runtime.metrics import Metrics

_LONGEST_KEY = 1_024
_LONGEST_REASON = 500


class DeadLetter(NamedTuple):
    reason: str
    value: bytes | None
    key: bytes | None
    topic: str
    partition: int
    offset: int

    @classmethod
    def of_record(cls, record: Any, reason: str) -> "DeadLetter":
        return cls(reason, record.value(), record.key(), record.topic(), record.partition(), record.offset())


class DeadLetters:
    def __init__(self, producer: Producer, topic: str, record_bytes: int, metrics: Metrics) -> None:
        self._producer = producer
        self._topic = topic
        self._room = record_bytes - RECORD_OVERHEAD
        self._metrics = metrics

    def send(self, letters: Sequence[DeadLetter]) -> None:
        if letters:
            self._producer.deliver(self._topic, map(self._as_outgoing, letters))
            self._metrics.dead_letters.inc(len(letters))

    def _as_outgoing(self, letter: DeadLetter) -> Outgoing:
        headers = {
            "reason": letter.reason[:_LONGEST_REASON],
            "topic": letter.topic,
            "partition": letter.partition,
            "offset": letter.offset,
        }
        if letter.value and len(letter.value) > self._room:
            headers["truncated-from"] = len(letter.value)
        return Outgoing(
            value=letter.value and letter.value[: self._room],
            key=letter.key and letter.key[:_LONGEST_KEY],
            headers=[(name, str(value).encode(errors="replace")) for name, value in headers.items()],
        )
