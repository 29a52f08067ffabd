"""The scorer stage: features in, results out."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from moodwire.arrays import Floats, softmax
from moodwire.models.card import Card
from moodwire.models.features import Features, Readings
from moodwire.models.head import Head, folder_head
from moodwire.models.interface import Inputs, Model
from moodwire.models.router import Router
from moodwire.posts.labels import CLASSES, EMOTIONS, NEGATIVE, POSITIVE
from moodwire.posts.post import Post
from moodwire.posts.result import Result, SkipReason, Verdict
from moodwire.watch.terms import target_key

_DECIMALS = 4
_EMOTION_NAMES = (*EMOTIONS, None)


class Scorer:
    def __init__(self, router: Router) -> None:
        self._router = router
        # By the model's fingerprint. Another thread may replace one at any time.
        self.heads = {card.fingerprint: head for card in router.cards if (head := folder_head(card))}

    def version(self, card: Card) -> str:
        return _version(card, self.heads.get(card.fingerprint))

    def probabilities(self, model: Model, inputs: Inputs) -> Floats:
        """A row a reading."""
        evidence = model.read(inputs)
        head = self.heads.get(model.card.fingerprint)
        return softmax(head.logits(evidence) if head else evidence.logits)

    def __call__(self, posts: Sequence[Post], features: Features) -> list[Result]:
        results = cast("list[Result]", [None] * len(posts))
        further: dict[int, list[Result]] = {}  # by post: its readings towards other terms than its own target
        for fingerprint, readings in features.readings.items():
            read = self._read(self._router.model(fingerprint), readings, posts, features)
            previous = -1
            for index, result in zip(readings.posts.tolist(), read, strict=True):
                if index == previous:
                    further.setdefault(index, []).append(result)
                else:
                    results[index] = result
                previous = index

        for index, post in enumerate(posts):
            if reason := features.skipped[index]:
                results[index] = self._skipped(post, reason, features.targets[index], features.languages[index])
            if post.meta:
                results[index]["meta"] = post.meta
        for index, terms in features.mentions:
            results[index]["targets"] = _term_verdicts(terms, results[index], further.get(index, ()))
        for index in features.excluded:
            results[index]["excluded"] = True
        return results

    def _read(self, model: Model, readings: Readings, posts: Sequence[Post], features: Features) -> list[Result]:
        """A result for each reading, as if it were its post's own."""
        head = self.heads.get(model.card.fingerprint)
        evidence = model.read(readings.inputs)
        chances = softmax(head.logits(evidence) if head else evidence.logits).astype(np.float64)
        if head and head.corrections:
            for reading, corrected in _corrected_readings(head, readings, posts, features):
                chances[reading] = np.eye(len(CLASSES))[corrected]
        labels = chances.argmax(1)
        scores = (chances[:, POSITIVE] - chances[:, NEGATIVE]).round(_DECIMALS)
        emotions = evidence.emotions.argmax(1) if evidence.emotions.size else np.full(len(labels), len(EMOTIONS))
        columns = (readings.posts, labels, scores, emotions, *chances.round(_DECIMALS).T)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        version = _version(model.card, head)
        results: list[Result] = [
            {
                "id": posts[post].id,
                "label": CLASSES[label],
                "score": score,
                "probabilities": {"negative": negative, "neutral": neutral, "positive": positive},
                "topic": features.targets[post],
                "targets": [],
                "topic_id": features.topic_ids[post],
                "lang": features.languages[post],
                "emotion": _EMOTION_NAMES[emotion],
                "model": version,
            }
            for post, label, score, emotion, negative, neutral, positive in rows
        ]
        if head:
            base_labels = evidence.logits.argmax(1)
            for reading in np.flatnonzero(base_labels != labels).tolist():
                results[reading]["base_label"] = CLASSES[base_labels[reading]]
        return results

    def _skipped(self, post: Post, reason: SkipReason, target: str | None, language: str | None) -> Result:
        return {
            "id": post.id,
            "label": None,
            "score": None,
            "probabilities": None,
            "topic": target,
            "targets": [],
            "topic_id": None,
            "lang": language,
            "emotion": None,
            "model": self.version(self._router.cards[0]),
            "skipped": reason,
        }


def _version(card: Card, head: Head | None) -> str:
    return f"{card.name}+{head.progress.learnt if head else 0}"


def _corrected_readings(
    head: Head, readings: Readings, posts: Sequence[Post], features: Features
) -> Iterator[tuple[int, int]]:
    """Each reading whose very text and target a person has labelled, with that label."""
    terms = dict(features.mentions)
    reading = 0
    for index in dict.fromkeys(readings.posts.tolist()):
        post = posts[index]
        own_target = features.targets[index]
        other_terms = [term for term in terms.get(index, ()) if target_key(term) != target_key(own_target or "")]
        for target in (own_target, *other_terms):
            label = head.correction(post.text, target)
            is_target_unasked = target == own_target != post.topic
            if label is None and is_target_unasked:
                label = head.correction(post.text, None)
            if label is not None:
                yield reading, label
            reading += 1


def _term_verdicts(terms: Sequence[str], own: Result, further: Sequence[Result]) -> list[Verdict]:
    """`further` has a reading for each term but the one that is the post's own target."""
    unused = iter(further)
    verdicts = []
    for term in terms:
        shares_own_reading = own["label"] is None or target_key(term) == target_key(own["topic"] or "")
        reading = own if shares_own_reading else next(unused)
        verdict: Verdict = {"topic": term, "label": reading["label"], "score": reading["score"]}
        if "base_label" in reading:
            verdict["base_label"] = reading["base_label"]
        verdicts.append(verdict)
    return verdicts
