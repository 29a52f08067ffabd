"""Learning from a fair sample, which may move every weight."""

import numpy as np
from scipy.sparse import csr_array, hstack

from moodwire.arrays import Floats, Ints
from moodwire.learning.examples import Examples, Weights
from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.posts.labels import CLASSES

_PASSES = 3
_STRETCHES_A_PASS = 8
_RARE_CEILING = 0.7
_COMMON_SHARE = 0.02  # an n-gram in this share of the training posts learns at half the rate of a new one
_DENSE_CEILING = 0.015
_BAYES_SMOOTHING = 4  # posts
_BAYES_GAIN = 1.2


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
    bayes_weights, bayes_scores = _naive_bayes(ngrams, labels)
    dense = np.concatenate([bayes_scores, examples.dense], 1, dtype=np.float32)
    # Uncentred, every dense feature would act as a bias too, and the steps would be mostly noise.
    centre = np.append(dense[:, :-1].mean(0), 0)
    ftrl = Ftrl(rate_ceilings(ngram_shares[buckets], len(centre)), len(CLASSES), rule)

    def learn(rows: Ints) -> Floats:
        features = hstack([ngrams[rows], csr_array(dense[rows] - centre)], format="csr")
        return ftrl.learn(features, examples.logits[rows], np.eye(len(CLASSES))[labels[rows]], np.ones(len(rows)))

    for rows in np.array_split(np.arange(len(labels)), _STRETCHES_A_PASS):
        verdicts[rows] = learn(rows).argmax(1)

    rng = np.random.default_rng(0)
    average = np.zeros_like(ftrl.weights())
    for _ in range(_PASSES - 1):
        for rows in np.array_split(rng.permutation(len(labels)), _STRETCHES_A_PASS):
            learn(rows)
            average += ftrl.weights() / ((_PASSES - 1) * _STRETCHES_A_PASS)

    # Naive Bayes and the centring are linear, so they fold into the weights and cost the scorer nothing.
    of_ngrams, of_bayes, of_dense = np.split(average, [len(buckets), len(buckets) + len(CLASSES)])
    weights.ngrams[buckets] = of_ngrams + bayes_weights @ of_bayes
    weights.dense[:] = of_dense
    weights.dense[-1] -= centre @ average[len(buckets) :]
    return weights, verdicts


def _naive_bayes(ngrams: csr_array, labels: Ints) -> tuple[Floats, Floats]:
    """Its weights, and each row's scores with that row left out. It needs fewer labels than a gradient does."""
    classes = np.eye(len(CLASSES))
    counts = ngrams.sign().T @ classes[labels]
    totals = classes[labels].sum(0)
    scores = np.zeros((len(labels), len(CLASSES)))
    for label, own in enumerate(classes):
        rows = np.flatnonzero(labels == label)
        scores[rows] = ngrams[rows] @ _log_ratios(np.maximum(counts - own, 0), np.maximum(totals - own, 0))
    return _log_ratios(counts, totals), scores


def _log_ratios(counts: Floats, totals: Floats) -> Floats:
    """[n-gram, class]: how much likelier the class is in a post that has the n-gram."""
    priors = (totals + 1) / (totals + 1).sum()
    ratios = np.log(counts / priors + _BAYES_SMOOTHING)
    centred: Floats = _BAYES_GAIN * (ratios - ratios.mean(1, keepdims=True))
    return centred
