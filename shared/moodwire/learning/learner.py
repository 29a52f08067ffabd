"""Turning the ordered log of labels into a head."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import vstack

from moodwire.arrays import Floats, softmax
from moodwire.features.ngrams import BUCKETS
from moodwire.learning import guard
from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.learning.labels import Label
from moodwire.learning.lessons import NGRAM_GAIN, Lessons, prepare
from moodwire.learning.reference import reference_posts
from moodwire.posts.post import Post
from moodwire.sentiment.head import Head, Progress
from moodwire.sentiment.labels import CLASSES
from moodwire.sentiment.model import Model

BLOCK = 50
RULE = Rule(l1=0.01, l2=0.05, rho1=0.5)
_NGRAM_CEILING = 0.25
_DENSE_CEILING = 0.03
_REHEARSAL_WEIGHT = 0.5
_TAIL_LEEWAY = 2.0


def ceilings(features: int) -> Floats:
    """Every label moves every dense weight, so those take much smaller steps."""
    return np.where(np.arange(features) < BUCKETS, _NGRAM_CEILING, _DENSE_CEILING)


class HeadLearner:
    """The head is a function of the labels and their order alone, however they were batched.

    Labels are judged in blocks. A block that harms the reference posts too much is undone, so the last good
    head goes on serving and later labels build on that. Labels past the last whole block are learnt on trial,
    so that a single correction shows at once.
    """

    def __init__(self, model: Model, rule: Rule = RULE) -> None:
        self._model = model
        usable = [(t, label) for t, label in reference_posts(model.card["language"]) if CLASSES[label] in model.classes]
        reference = prepare(model, [Post(text) for text, _ in usable], [label for _, label in usable])
        # One half is rehearsed between labels, the other only examined: a rehearsed post proves nothing.
        examined = np.arange(len(reference)) // len(model.classes) % 2
        self._rehearsal = reference[np.flatnonzero(examined == 0)]
        self._examiner = guard.Examiner(reference[np.flatnonzero(examined)])
        self._ftrl = Ftrl(ceilings(reference.rows.shape[1]), len(CLASSES), rule)
        self._progress = Progress()
        self._tail: list[Label] = []

    def learn(self, labels: Sequence[Label]) -> None:
        self._tail += labels
        whole = len(self._tail) // BLOCK * BLOCK
        if whole:
            lessons, self._tail = self._lessons(self._tail[:whole]), self._tail[whole:]
            for start in range(0, whole, BLOCK):
                self._progress = self._attempt(lessons[start : start + BLOCK], 1)

    def head(self) -> Head:
        if not self._tail:
            return self._export(self._progress)
        lessons = self._lessons(self._tail)
        touched = np.union1d(lessons.rows.indices, self._rehearsal.rows.indices)
        before = self._ftrl.state[touched]
        head = self._export(self._attempt(lessons, _TAIL_LEEWAY))
        self._ftrl.state[touched] = before
        return head

    def _lessons(self, labels: Sequence[Label]) -> Lessons:
        return prepare(self._model, [Post(one.text, topic=one.topic) for one in labels], [one.label for one in labels])

    def _attempt(self, lessons: Lessons, leeway: float) -> Progress:
        progress, count = self._progress, len(lessons)
        # Rehearsing the frozen model's own view of everyday posts stops a stream of nothing but mistakes
        # from teaching that the model is always wrong.
        known = len(self._rehearsal)
        rehearsed = self._rehearsal[(progress.seen + np.arange(count if known else 0)) % max(known, 1)]
        order = np.argsort(np.concatenate([np.arange(count), np.arange(len(rehearsed))]), kind="stable")
        rows = vstack([lessons.rows, rehearsed.rows], format="csr")[order]
        frozen = np.concatenate([lessons.frozen, rehearsed.frozen])[order]
        targets = np.concatenate([np.eye(len(CLASSES))[lessons.labels], softmax(rehearsed.frozen)])[order]
        touched = np.unique(rows.indices)
        before = self._ftrl.state[touched]
        predicted = self._ftrl.learn(rows, frozen, targets, np.where(order < count, 1, _REHEARSAL_WEIGHT))

        suspicion = guard.suspicion_after(progress.suspicion, lessons)
        credible, harm = suspicion < guard.SUSPICIOUS, self._examiner.harm(self._ftrl)
        if credible:
            passed = harm <= max(guard.HARM_FROM_CREDIBLE_LABELS, progress.credible_harm)
        else:
            passed = bool(known) and harm <= progress.credible_harm + leeway * guard.HARM_FROM_DOUBTFUL_LABELS
        if not passed:
            self._ftrl.state[touched] = before
        return replace(
            progress,
            seen=progress.seen + count,
            learnt=progress.learnt + count * passed,
            head_right=progress.head_right + int((predicted[order < count].argmax(1) == lessons.labels).sum()),
            frozen_right=progress.frozen_right + int((lessons.frozen.argmax(1) == lessons.labels).sum()),
            held_back=not passed,
            suspicion=suspicion,
            credible_harm=harm if passed and credible else progress.credible_harm,
        )

    def _export(self, progress: Progress) -> Head:
        weights = self._ftrl.weights().astype(np.float32)
        return Head(weights[:BUCKETS] * np.float32(NGRAM_GAIN), weights[BUCKETS:], progress)
