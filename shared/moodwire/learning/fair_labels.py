"""Learning from a fair sample, which may move every weight."""

import numpy as np
from scipy.sparse import csr_array, hstack

from moodwire.arrays import Floats, Ints
from moodwire.learning.examples import Examples, Weights
from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.posts.labels import CLASSES

_PASSES = 3
_STRETCHES_A_PASS = 8
_RARE_CEILING = 2.0
_COMMON_SHARE = 0.02  # an n-gram in this share of the training posts learns at half the rate of a new one
_DENSE_CEILING = 0.015


def rate_ceilings(ngram_shares: Floats, dense_width: int) -> Floats:
    """For these n-grams, then the dense features. The more posts a feature touches, the smaller its steps."""
    return np.append(_RARE_CEILING / (1 + ngram_shares / _COMMON_SHARE), np.full(dense_width, _DENSE_CEILING))


def learn_fair_labels(examples: Examples, labels: Ints, ngram_shares: Floats, rule: Rule) -> tuple[Weights, Ints]:
    """What to add to the examples' logits, and the verdict that each had just before it was first learnt.

    The first pass follows the log. The others are shuffled, and the weights are averaged over them, so that the
    head does not lean towards the last few labels.
    """
    weights = examples.zero_weights()
    verdicts = examples.verdicts
    if not len(examples):
        return weights, verdicts

    buckets = np.unique(examples.ngrams.indices)
    ngrams = examples.ngrams[:, buckets]
    # Uncentred, every dense feature would act as a bias too, and the steps would be mostly noise.
    centre = np.append(examples.dense[:, :-1].mean(0), 0)
    ftrl = Ftrl(rate_ceilings(ngram_shares[buckets], len(centre)), len(CLASSES), rule)

    def learn(rows: Ints) -> Floats:
        features = hstack([ngrams[rows], csr_array(examples.dense[rows] - centre)], format="csr")
        return ftrl.learn(features, examples.logits[rows], np.eye(len(CLASSES))[labels[rows]], np.ones(len(rows)))

    for rows in np.array_split(np.arange(len(labels)), _STRETCHES_A_PASS):
        verdicts[rows] = learn(rows).argmax(1)

    rng = np.random.default_rng(0)
    average = np.zeros_like(ftrl.weights())
    for _ in range(_PASSES - 1):
        for rows in np.array_split(rng.permutation(len(labels)), _STRETCHES_A_PASS):
            learn(rows)
            average += ftrl.weights() / ((_PASSES - 1) * _STRETCHES_A_PASS)

    weights.ngrams[buckets] = average[: len(buckets)]
    weights.dense[:] = average[len(buckets) :]
    weights.dense[-1] -= centre @ weights.dense
    return weights, verdicts
