"""Which of the labels that were given as a fair sample look like one.

People agree with the model more often than chance. Random labels, blanket labels, lists of mistakes and labels for
one predicted class do not. Each label is a bet on that, and the stretches of the log that win are trusted.
"""

import numpy as np

from moodwire.arrays import Bools, Ints
from moodwire.posts.labels import CLASSES

_STAKES = (0.1, 0.2, 0.4)  # low ones suit a domain that the model reads badly
_PROOF = 5.0  # in nats: labels that ignore their texts win this much less than once in a hundred times


def trusted_labels(labels: Ints, verdicts: Ints) -> Bools:
    """`verdicts` are the model's own for the same posts, in the order of the log."""
    chances = np.bincount(verdicts, minlength=len(CLASSES)) / max(len(verdicts), 1)
    payouts = (labels == verdicts) / chances[verdicts]
    attempts = (_best_stretches(np.log(1 - stake + stake * payouts).tolist()) for stake in _STAKES)
    winnings, trusted = max(attempts, key=lambda attempt: attempt[0])
    return trusted if winnings > _PROOF else np.zeros(len(labels), bool)


def _best_stretches(gains: list[float]) -> tuple[float, Bools]:
    """The labels whose gains sum highest, when each change between trust and doubt costs a proof (Viterbi)."""
    leads = []  # at each label, how far the best path that ends in trust is ahead of the best that ends in doubt
    if_trusted = if_doubted = 0.0
    for gain in gains:
        if_trusted, if_doubted = max(if_trusted, if_doubted - _PROOF) + gain, max(if_doubted, if_trusted - _PROOF)
        leads.append(if_trusted - if_doubted)

    trusted = np.zeros(len(gains), bool)
    is_trusted = if_trusted > if_doubted
    for index in reversed(range(len(gains))):
        if abs(leads[index]) > _PROOF:
            is_trusted = leads[index] > 0
        trusted[index] = is_trusted
    return max(if_trusted, if_doubted), trusted
