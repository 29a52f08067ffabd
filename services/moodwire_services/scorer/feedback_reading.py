"""From the `feedback` topic to the log of labels."""

from collections.abc import Sequence
from typing import Any

from moodwire.errors import InvalidInput
from moodwire.posts.fields import parse_json
from moodwire_services.kafka.consuming import Run
from moodwire_services.kafka.dead_letters import DeadLetter, DeadLetters
from moodwire_services.store.database import Database
from moodwire_services.store.feedback import LoggedLabel, append_labels
from moodwire_services.store.offsets import Position
from moodwire_services.stream.labelling import LabelReader


class FeedbackHandler:
    def __init__(self, database: Database, read_labels: LabelReader, dead_letters: DeadLetters) -> None:
        self._database = database
        self._read_labels = read_labels
        self._dead_letters = dead_letters

    def __call__(self, runs: Sequence[Run]) -> None:
        items: list[Any] = []
        origins: list[tuple[Any, Position]] = []
        refused = []
        for run in runs:
            for record, position in run.positions():
                try:
                    items.append(parse_json(record.value() or b""))
                    origins.append((record, position))
                except InvalidInput as error:
                    refused.append(DeadLetter.of_record(record, str(error)))

        labels = []
        for (record, position), outcome in zip(origins, self._read_labels(items), strict=True):
            if isinstance(outcome, LoggedLabel):
                labels.append((outcome, position))
            else:
                refused.append(DeadLetter.of_record(record, str(outcome)))
        self._dead_letters.send(refused)
        append_labels(self._database, labels, [run.span for run in runs])
