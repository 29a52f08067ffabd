"""Topic detection over a finite run of posts."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from moodwire.analyzer import Analyzer, as_events
from moodwire.posts.batches import batched
from moodwire.posts.post import Post
from moodwire.sentiment.labels import CLASSES
from moodwire.sentiment.scorer import Result
from moodwire.topics.learner import TopicLearner
from moodwire.topics.topic import Description


class Detection:
    """Iterate for the results, in order; `topics` is complete once they are exhausted.

    No clock is read, so the same posts always give the same output. Results wait in a temporary file
    until the end, because a topic may yet be merged into another.
    """

    def __init__(
        self, analyzer: Analyzer, posts: Iterable[Any], *, topic: str | None = None, explain: bool = False
    ) -> None:
        self._analyzer = Analyzer(analyzer.model, analyzer.featurizer.watchlist.terms)
        self._analyzer.scorer = analyzer.scorer
        self._events, self._explain = as_events(posts, topic), explain
        self._described: dict[int, Description] = {}
        self._labels: dict[int, Counter[str]] = defaultdict(Counter)
        self._scores: dict[int, float] = defaultdict(float)

    def __iter__(self) -> Iterator[Result]:
        learner, merges = TopicLearner(self._analyzer.model.lexicon), dict[int, int]()
        featurizer = self._analyzer.featurizer
        with tempfile.TemporaryFile() as spool:
            for batch in batched(self._events):
                posts = [event for event in batch if isinstance(event, Post)]
                unread = featurizer.skip_reasons(posts, featurizer.lexicon.tokens(post.text for post in posts))
                update = learner.learn([post.text for post, reason in zip(posts, unread, strict=True) if not reason])
                merges |= update.merges
                self._described |= {topic.id: topic for topic in update.topics}
                featurizer.assigner = learner.state.index()
                results = self._analyzer.score_events(batch, explain=self._explain)
                spool.write(orjson.dumps(results, default=str, option=orjson.OPT_APPEND_NEWLINE))
            spool.seek(0)
            for result in (result for line in spool for result in orjson.loads(line)):
                while result.get("topic_id") in merges:
                    result["topic_id"] = merges[result["topic_id"]]
                if (topic_id := result.get("topic_id")) is not None:
                    result["topic_name"] = self._described[topic_id].name
                    self._labels[topic_id][result["label"]] += 1
                    self._scores[topic_id] += result["score"]
                yield result

    @property
    def topics(self) -> list[dict[str, Any]]:
        """Largest first."""
        return [
            {
                "id": topic_id,
                "name": self._described[topic_id].name,
                "terms": self._described[topic_id].terms,
                "count": labels.total(),
                "counts": {label: labels[label] for label in CLASSES},
                "mean_score": round(self._scores[topic_id] / labels.total(), 4),
            }
            for topic_id, labels in sorted(self._labels.items(), key=lambda item: -item[1].total())
        ]
