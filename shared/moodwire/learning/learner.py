"""Turning the ordered log of labels into a head."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import vstack

from moodwire.arrays import Floats, Ints, softmax
from moodwire.learning import guard
from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.learning.labels import Label
from moodwire.learning.lessons import NGRAM_GAIN, Lessons, prepare
from moodwire.learning.reference import reference_posts
from moodwire.models.head import Head, Progress
from moodwire.models.interface import Model
from moodwire.models.ngrams import BUCKETS
from moodwire.posts.labels import CLASSES
from moodwire.posts.post import Post

BLOCK = 50
RULE = Rule(l1=0.15, l2=0.2, rho1=0.5)
_RARE_CEILING, _DENSE_CEILING = 0.35, 0.01
_COMMON_SHARE, _COMMON_POWER = 0.002, 0.75
_REHEARSAL_WEIGHT = 1.5
_USUAL_MISTAKES = 0.6
_LEAST_BELIEF = 0.4
_TAIL_LEEWAY = 2.0
_MOST_DOUBTFUL_BLOCKS = 20

Undo = tuple[Ints, Floats]  # some features, and their state before a block


def ceilings(model: Model, features: int) -> Floats:
    """The more posts a feature touches, the smaller its steps: a few labels can teach a new word, not "the"."""
    ngrams = _RARE_CEILING / (1 + model.ngram_shares / _COMMON_SHARE) ** _COMMON_POWER
    return np.append(ngrams, np.full(features - BUCKETS, _DENSE_CEILING))


class HeadLearner:
    """The head is a function of the labels and their order alone, however they were batched.

    Labels are judged in blocks. What fails is undone, so the last good head goes on serving and later labels build
    on that. Labels past the last whole block are learnt on trial, so that a single correction shows at once.
    """

    def __init__(self, model: Model, rule: Rule = RULE) -> None:
        self._model = model
        usable = [
            (t, label) for t, label in reference_posts(model.card.languages[0]) if CLASSES[label] in model.card.classes
        ]
        reference = prepare(model, [Post(text) for text, _ in usable], [label for _, label in usable])
        # One half is rehearsed between labels, the other only examined: a rehearsed post proves nothing.
        examined = np.arange(len(reference)) // len(model.card.classes) % 2
        self._rehearsal = reference[np.flatnonzero(examined == 0)]
        self._examiner = guard.Examiner(reference[np.flatnonzero(examined)])
        self._ftrl = Ftrl(ceilings(model, reference.rows.shape[1]), len(CLASSES), rule)
        self._progress, self._trust = Progress(), guard.Trust()
        self._credible_shifts = self._examiner.shifts(self._ftrl)
        self._doubtful: list[Undo] = []  # the blocks learnt since the last credible one
        self._tail: list[Label] = []
        self._ftrl.learn(reference.rows[:0], reference.frozen[:0], reference.frozen[:0], np.zeros(0))  # compiles

    def learn(self, labels: Sequence[Label]) -> None:
        self._tail += labels
        whole = len(self._tail) // BLOCK * BLOCK
        if whole:
            lessons, self._tail = self._lessons(self._tail[:whole]), self._tail[whole:]
            for start in range(0, whole, BLOCK):
                self._learn_block(lessons[start : start + BLOCK])

    def head(self) -> Head:
        if not self._tail:
            return self._export(self._progress)
        progress, trust, undo = self._attempt(self._lessons(self._tail))
        if self._passes(trust, _TAIL_LEEWAY):
            head = self._export(replace(progress, held_back=progress.held_back and not trust.credible))
            self._undo([undo])
            return head
        self._undo([undo])
        return self._export(replace(progress, learnt=self._progress.learnt, held_back=True))

    def _learn_block(self, lessons: Lessons) -> None:
        self._progress, self._trust, undo = self._attempt(lessons)
        self._doubtful.append(undo)
        if not self._passes(self._trust, 1) or len(self._doubtful) > _MOST_DOUBTFUL_BLOCKS:
            learnt = self._progress.learnt - BLOCK * len(self._doubtful)
            self._progress = replace(self._progress, learnt=learnt, held_back=True)
            self._undo(self._doubtful)
            self._doubtful = []
        elif self._trust.credible:
            self._progress = replace(self._progress, held_back=False)
            self._credible_shifts, self._doubtful = self._examiner.shifts(self._ftrl), []

    def _passes(self, trust: guard.Trust, leeway: float) -> bool:
        shifts = self._examiner.shifts(self._ftrl)
        if trust.credible:
            return self._examiner.harm(shifts) <= guard.MOST_HARM
        return guard.drift(shifts, self._credible_shifts) <= leeway * guard.MOST_DOUBTFUL_DRIFT

    def _attempt(self, lessons: Lessons) -> tuple[Progress, guard.Trust, Undo]:
        progress, count, known = self._progress, len(lessons), len(self._rehearsal)
        trust, mistakes = self._trust.after(lessons)
        # A long run of nothing but mistakes hides all the like posts that were right, so each label is believed
        # only in part; else the head would learn that the model is always wrong.
        belief = np.interp(mistakes, (_USUAL_MISTAKES, _USUAL_MISTAKES + 0.2), (1, _LEAST_BELIEF))[:, None]
        targets = belief * np.eye(len(CLASSES))[lessons.labels] + (1 - belief) * softmax(lessons.frozen)
        # Rehearsing the frozen model's own view of everyday posts keeps a domain's lessons in that domain.
        rehearsed = self._rehearsal[(progress.seen + np.arange(count if known else 0)) % max(known, 1)]
        order = np.argsort(np.concatenate([np.arange(count), np.arange(len(rehearsed))]), kind="stable")
        rows = vstack([lessons.rows, rehearsed.rows], format="csr")[order]
        touched = np.unique(rows.indices)
        undo = touched, self._ftrl.state[touched]
        predicted = self._ftrl.learn(
            rows,
            np.concatenate([lessons.frozen, rehearsed.frozen])[order],
            np.concatenate([targets, softmax(rehearsed.frozen)])[order],
            np.where(order < count, 1, _REHEARSAL_WEIGHT),
        )[order < count]
        progress = replace(
            progress,
            seen=progress.seen + count,
            learnt=progress.learnt + count,
            head_right=progress.head_right + int((predicted.argmax(1) == lessons.labels).sum()),
            frozen_right=progress.frozen_right + int((lessons.frozen.argmax(1) == lessons.labels).sum()),
        )
        return progress, trust, undo

    def _undo(self, blocks: Sequence[Undo]) -> None:
        for features, state in reversed(blocks):
            self._ftrl.state[features] = state

    def _lessons(self, labels: Sequence[Label]) -> Lessons:
        return prepare(self._model, [Post(one.text, topic=one.topic) for one in labels], [one.label for one in labels])

    def _export(self, progress: Progress) -> Head:
        weights = self._ftrl.weights().astype(np.float32)
        return Head(weights[:BUCKETS] * np.float32(NGRAM_GAIN), weights[BUCKETS:], progress)
