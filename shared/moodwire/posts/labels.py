"""The classes, and their usual spellings."""

from typing import Literal, NamedTuple

from moodwire.errors import InvalidInput

LabelName = Literal["negative", "neutral", "positive"]
CLASSES: tuple[LabelName, ...] = ("negative", "neutral", "positive")
NEGATIVE, NEUTRAL, POSITIVE = range(3)

Emotion = Literal["anger", "fear", "joy", "optimism", "sadness"]
EMOTIONS: tuple[Emotion, ...] = ("anger", "fear", "joy", "optimism", "sadness")

_SPELLINGS = {
    spelling: label
    for label, spellings in enumerate(
        (
            ("negative", "neg", "bad", "bearish", "very negative", "extremely negative"),
            ("neutral", "neu", "neut", "objective"),
            ("positive", "pos", "good", "bullish", "very positive", "extremely positive"),
        )
    )
    for spelling in spellings
}


class Labelled(NamedTuple):
    text: str
    topic: str | None
    label: int


def parse_label(value: object) -> int:
    label = _SPELLINGS.get(value.strip().lower().removeprefix("__label__")) if isinstance(value, str) else None
    if label is None:
        raise InvalidInput(f"label must be negative, neutral or positive, not {ascii(value)[:40]}")
    return label
