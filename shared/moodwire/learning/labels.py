"""A user's label for a text."""

from dataclasses import dataclass

STREAM_SAMPLE = 4_000  # how many unlabelled posts a learner can use


@dataclass(frozen=True, slots=True)
class Label:
    id: str
    text: str
    topic: str | None
    label: int
    fair: bool = False  # a review of a post that was drawn at random from the whole stream
