"""Measuring a model on labelled posts, through the same path that serves them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from moodwire.errors import InvalidInput
from moodwire.posts.post import Post
from moodwire.sentiment.labels import CLASSES
from moodwire.sentiment.metrics import measure

if TYPE_CHECKING:
    from moodwire.analyzer import Analyzer

_NO_OPINION = dict(zip(CLASSES, (0.33, 0.34, 0.33), strict=True))


class Labelled(NamedTuple):
    text: str
    topic: str | None
    label: int


def evaluate(analyzer: "Analyzer", rows: Iterable[Labelled]) -> dict[str, Any]:
    """A skipped post counts as a neutral guess, so that skipping cannot raise a score."""
    rows = list(rows)
    if not rows:
        raise InvalidInput("there is no labelled post to measure on")
    verdicts = [result["probabilities"] for result in analyzer.stream(Post(r.text, topic=r.topic) for r in rows)]
    probabilities = np.array([list((verdict or _NO_OPINION).values()) for verdict in verdicts])
    return {**measure(np.array([row.label for row in rows]), probabilities), "skipped": verdicts.count(None)}
