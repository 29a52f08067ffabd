"""Judging whether a change to the head may be served."""

import numpy as np
from scipy.sparse import csr_array

from moodwire.arrays import Floats, softmax
from moodwire.learning.ftrl import Ftrl
from moodwire.learning.lessons import Lessons

# Harm is the rise in log loss on the reference posts.
HARM_FROM_CREDIBLE_LABELS = 0.45
HARM_FROM_DOUBTFUL_LABELS = 0.02
_HOPELESS = 0.04  # a label to which the frozen model gives less than this
_USUAL_HOPELESS_SHARE = 0.2
SUSPICIOUS = 3.0
_MOST_SUSPICION = 8.0


def suspicion_after(suspicion: float, lessons: Lessons) -> float:
    """A running sum that climbs while labels ignore their texts.

    A real correction is mostly a near miss, however one-sided the run. Random or blanket labels keep
    landing where the frozen model is all but certain of something else.
    """
    chances = softmax(lessons.frozen)[np.arange(len(lessons)), lessons.labels]
    for hopeless in (chances < _HOPELESS).tolist():
        suspicion = min(max(suspicion + hopeless - _USUAL_HOPELESS_SHARE, 0), _MOST_SUSPICION)
    return suspicion


class Examiner:
    def __init__(self, reference: Lessons) -> None:
        self._reference = reference
        self._features, columns = np.unique(reference.rows.indices, return_inverse=True)
        shape = (len(reference), len(self._features))
        self._rows = csr_array((reference.rows.data, columns, reference.rows.indptr), shape=shape)
        self._frozen_loss = self._loss(reference.frozen)

    def harm(self, ftrl: Ftrl) -> float:
        return self._loss(self._reference.frozen + self._rows @ ftrl.weights(self._features)) - self._frozen_loss

    def _loss(self, logits: Floats) -> float:
        chances = softmax(logits)[np.arange(len(logits)), self._reference.labels]
        return float(-np.log(chances + 1e-9).sum() / max(len(logits), 1))
