"""Topic detection over a finite run of posts."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypedDict

import orjson

from moodwire.analyzer import Analyzer
from moodwire.copies.window import CopyFinder
from moodwire.posts.batches import batched
from moodwire.posts.labels import CLASSES
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.python_values import as_events
from moodwire.posts.result import Outcome
from moodwire.text.groups import LanguageGroup
from moodwire.topics.learner import TopicLearner
from moodwire.topics.topic import Description


class DetectedTopic(TypedDict):
    id: int
    name: str
    terms: list[str]
    count: int
    counts: dict[str, int]
    mean_score: float


class Detection:
    """Iterate for the results, in order; `topics` is complete once they are exhausted.

    No clock is read, so the same posts always give the same output. Results wait in a temporary file
    until the end, because a topic may yet be merged into another.
    """

    def __init__(
        self, analyzer: Analyzer, posts: Iterable[Any], *, topic: str | None = None, explain: bool = False
    ) -> None:
        self._analyzer = analyzer
        self._events = as_events(posts, topic)
        self._explain = explain
        self._learner = TopicLearner()
        self._find_copies = CopyFinder()
        self._merges: dict[int, int] = {}
        self._described: dict[int, Description] = {}
        self._labels: dict[int, Counter[str]] = defaultdict(Counter)
        self._scores: dict[int, float] = defaultdict(float)

    def __iter__(self) -> Iterator[Outcome]:
        with tempfile.TemporaryFile() as spool:
            for batch in batched(self._events):
                spool.write(orjson.dumps(self._scored_with_topics(batch), default=str) + b"\n")
            spool.seek(0)
            for line in spool:
                for outcome in orjson.loads(line):
                    if outcome.get("topic_id") is not None:
                        self._settle_topic(outcome)
                    yield outcome

    @property
    def topics(self) -> list[DetectedTopic]:
        """Largest first."""
        largest_first = sorted(self._labels.items(), key=lambda item: -item[1].total())
        return [
            {
                "id": topic_id,
                "name": self._described[topic_id].name,
                "terms": self._described[topic_id].terms,
                "count": labels.total(),
                "counts": {label: labels[label] for label in CLASSES},
                "mean_score": round(self._scores[topic_id] / labels.total(), 4),
            }
            for topic_id, labels in largest_first
        ]

    def _scored_with_topics(self, batch: Sequence[Event | Refusal]) -> Sequence[Any]:
        """Learns from the batch, without its copies, and then assigns its posts."""
        outcomes: Sequence[Any] = self._analyzer.score_events(batch, explain=self._explain)
        read = [
            (event.text, outcome)
            for event, outcome in zip(batch, outcomes, strict=True)
            if isinstance(event, Post) and outcome["label"]
        ]
        repeated = self._find_copies([text for text, _ in read])
        originals = [post for post, original in zip(read, repeated, strict=True) if original is None]
        update = self._learner.learn(self._grouped(originals))
        self._merges |= update.merges
        self._described |= {topic.id: topic for topic in update.topics if topic.name or topic.id not in self._described}
        topic_ids = self._learner.state.index().assign_groups(self._grouped(read))
        for (_, result), topic_id in zip(read, topic_ids, strict=True):
            result["topic_id"] = topic_id
        return outcomes

    def _grouped(self, posts: Sequence[tuple[str, Any]]) -> list[LanguageGroup]:
        return self._analyzer.router.grouped((text for text, _ in posts), (result["lang"] for _, result in posts))

    def _settle_topic(self, result: Any) -> None:
        """Gives a result the topic that its own was last merged into, and counts it there."""
        topic_id = result["topic_id"]
        while topic_id in self._merges:
            topic_id = self._merges[topic_id]
        result["topic_id"] = topic_id
        result["topic_name"] = self._described[topic_id].name
        self._labels[topic_id][result["label"]] += 1
        self._scores[topic_id] += result["score"]
