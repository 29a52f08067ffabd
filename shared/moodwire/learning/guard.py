"""Judging whether a change to the head may be served."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Floats, softmax
from moodwire.learning.ftrl import Ftrl
from moodwire.learning.lessons import Lessons

MOST_HARM = 0.45  # the rise in log loss on the reference posts that credible labels may cause
MOST_DOUBTFUL_DRIFT = 0.12  # how far doubtful labels may move those posts' logits

_HOPELESS = 0.07  # a label to which the frozen model gives less than this
# How much a label that agrees with the frozen model, misses it narrowly or is hopeless speaks against two honest
# kinds of stream: every post labelled, and only mistakes corrected. Roughly log-likelihood ratios against chance.
_EVIDENCE = ((-0.42, 2.5), (-0.03, -0.3), (0.97, -0.2))
_SUSPICIOUS, _MOST_SUSPICION = 5.0, 12.0
_MEMORY = 60  # labels


@dataclass(frozen=True)
class Trust:
    """What the recent labels look like. Random or blanket labels ignore their texts, and so fit neither honest kind."""

    against_full: float = 0
    against_corrections: float = 0
    mistakes: float = 0.4  # the share of recent labels that the frozen model got wrong

    @property
    def credible(self) -> bool:
        return min(self.against_full, self.against_corrections) < _SUSPICIOUS

    def after(self, lessons: Lessons) -> tuple["Trust", Floats]:
        """Also the share of mistakes as it stood at each label."""
        chances = softmax(lessons.frozen)
        wrong = chances.argmax(1) != lessons.labels
        kinds = wrong * (1 + (chances[np.arange(len(lessons)), lessons.labels] < _HOPELESS))
        full, corrections, mistakes, history = self.against_full, self.against_corrections, self.mistakes, []
        for kind in kinds.tolist():
            full = min(max(full + _EVIDENCE[kind][0], 0), _MOST_SUSPICION)
            corrections = min(max(corrections + _EVIDENCE[kind][1], 0), _MOST_SUSPICION)
            mistakes += (bool(kind) - mistakes) / _MEMORY
            history.append(mistakes)
        return Trust(full, corrections, mistakes), np.array(history)


class Examiner:
    def __init__(self, reference: Lessons) -> None:
        self._reference = reference
        self._features, columns = np.unique(reference.rows.indices, return_inverse=True)
        shape = (len(reference), len(self._features))
        self._rows = csr_array((reference.rows.data, columns, reference.rows.indptr), shape=shape)

    def shifts(self, ftrl: Ftrl) -> Floats:
        """What the head adds to each reference post's logits."""
        shifts: Floats = self._rows @ ftrl.weights(self._features)
        return shifts

    def harm(self, shifts: Floats) -> float:
        right = np.arange(len(shifts)), self._reference.labels
        before, after = (softmax(self._reference.frozen + added)[right] + 1e-9 for added in (0, shifts))
        return float(np.log(before / after).sum() / max(len(shifts), 1))


def drift(shifts: Floats, earlier: Floats) -> float:
    """With no reference posts to go by, any change is too much."""
    return float(np.sqrt(((shifts - earlier) ** 2).mean())) if len(shifts) else np.inf
