"""Measuring a model on labelled posts, through the same path that serves them."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from moodwire.errors import InvalidInput
from moodwire.models.metrics import measure
from moodwire.posts.batches import batched
from moodwire.posts.labels import Labelled
from moodwire.posts.post import Post
from moodwire.posts.result import Probabilities, Result

_NO_OPINION: Probabilities = {"negative": 0.33, "neutral": 0.34, "positive": 0.33}


class PostScorer(Protocol):
    def score_posts(self, posts: Sequence[Post]) -> list[Result]: ...


def evaluate(analyzer: PostScorer, rows: Iterable[Labelled]) -> dict[str, Any]:
    """A skipped post counts as a neutral guess, so that skipping cannot raise a score."""
    rows = list(rows)
    if not rows:
        raise InvalidInput("there is no labelled post to measure on")
    posts = (Post(row.text, topic=row.topic) for row in rows)
    found = [result["probabilities"] for batch in batched(posts) for result in analyzer.score_posts(batch)]
    probabilities = np.array([list((one or _NO_OPINION).values()) for one in found])
    truth = np.array([row.label for row in rows])
    return {**measure(truth, probabilities), "skipped": found.count(None)}
