"""The scorer stage: features in, results out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from moodwire.arrays import Floats, softmax
from moodwire.features.featurizer import Features
from moodwire.posts.post import Post, Refusal
from moodwire.sentiment.evidence import gather_evidence
from moodwire.sentiment.head import Head
from moodwire.sentiment.labels import CLASSES, NEGATIVE, POSITIVE
from moodwire.sentiment.model import Model

Result = dict[str, Any]


class Scorer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.head: Head | None = None

    @property
    def version(self) -> str:
        return self._version(self.head)

    def probabilities(self, features: Features) -> Floats:
        """A row a reading."""
        return self._probabilities(features, self.head)

    def __call__(self, posts: Sequence[Post], features: Features) -> list[Result]:
        head = self.head  # another thread may put a newer one in its place
        exact = self._probabilities(features, head).astype(np.float64)
        version = self._version(head)
        labels = [CLASSES[index] for index in exact.argmax(1).tolist()]
        scores = (exact[:, POSITIVE] - exact[:, NEGATIVE]).round(4).tolist()
        columns = zip(posts, labels, scores, exact.round(4).tolist(), features.topics, features.topic_ids, strict=False)
        results: list[Result] = [
            {
                "id": post.id,
                "label": label,
                "score": score,
                "probabilities": {"negative": negative, "neutral": neutral, "positive": positive},
                "topic": topic,
                "targets": [],
                "topic_id": topic_id,
                "model": version,
            }
            for post, label, score, (negative, neutral, positive), topic, topic_id in columns
        ]
        for index, term, reading in features.targets:
            results[index]["targets"].append({"topic": term, "label": labels[reading], "score": scores[reading]})
        for post, result, reason in zip(posts, results, features.skipped, strict=True):
            if reason:
                result.update(label=None, score=None, probabilities=None, skipped=reason)
                for target in result["targets"]:
                    target.update(label=None, score=None)
            if post.meta:
                result["meta"] = post.meta
        return results

    def _probabilities(self, features: Features, head: Head | None) -> Floats:
        evidence = gather_evidence(self.model, features)
        return softmax(head.logits(evidence) if head else evidence.logits)

    def _version(self, head: Head | None) -> str:
        return f"{self.model.name}+{head.progress.learnt if head else 0}"


def refusal_result(refusal: Refusal) -> Result:
    result: Result = {"id": refusal.id, "label": None, "error": refusal.error}
    return result if refusal.line is None else {**result, "line": refusal.line}
