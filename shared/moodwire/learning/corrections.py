"""Learning from hand-picked corrections, which may teach only a few words and word pairs.

Corrections hide all the like posts that were right, so they say nothing of how common a class is. They do show
which words stand out among them. Those are learnt, until they could change the verdicts of 2% of the stream.
"""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from moodwire.arrays import Floats, Ints
from moodwire.learning.examples import Examples, Weights
from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.posts.labels import CLASSES

MOST_REACH = 0.02  # of the stream
_LEAST_STREAM = 1_000  # posts. A smaller sample may be one person's trial, so its words count as if among this many
_AGREEMENT = 0.95  # of the corrections that have a word
_PRIOR_LABELS = 10  # of each class
_ODDS_A_CORRECTION = 5  # the more corrections, the more words stand out by luck
_CEILING = 5.0
_PASSES = 4


def learn_corrections(examples: Examples, labels: Ints, stream: Examples, ngram_shares: Floats, rule: Rule) -> Weights:
    """What to add to the examples' logits. `stream` has uncorrected posts, with logits of the same head."""
    weights = examples.zero_weights()
    buckets = _teachable_ngrams(examples, labels, stream, ngram_shares) if len(examples) else []
    if buckets:
        ftrl = Ftrl(np.full(len(buckets), _CEILING), len(CLASSES), rule)
        features = examples.ngrams[:, buckets]
        for _ in range(_PASSES):
            ftrl.learn(features, examples.logits, np.eye(len(CLASSES))[labels], np.ones(len(labels)))
        weights.ngrams[buckets] = ftrl.weights()
    return weights


def _teachable_ngrams(examples: Examples, labels: Ints, stream: Examples, ngram_shares: Floats) -> list[int]:
    buckets = np.unique(examples.ngrams.indices)
    votes = _counts_by_class(examples.ngrams[:, buckets], labels)
    in_stream = _counts_by_class(stream.ngrams[:, buckets], stream.verdicts)
    classes = votes.argmax(1)
    support = votes.max(1)

    class_shares = (np.bincount(labels, minlength=len(CLASSES)) + _PRIOR_LABELS) / (
        len(labels) + _PRIOR_LABELS * len(CLASSES)
    )
    # In nats: that the word's corrections agree more than corrections do at large, and that it is commoner in them.
    evidence = support * np.log(_AGREEMENT / class_shares[classes])
    evidence += _keyness(support, len(labels), in_stream.sum(1), len(stream))
    is_agreed = (support > 1) & (support >= _AGREEMENT * votes.sum(1))
    candidates = np.flatnonzero(is_agreed & (evidence > math.log(_ODDS_A_CORRECTION * len(labels))))

    # A word can change only the posts that have it and are not yet of its class.
    changeable = in_stream.sum(1) - in_stream[np.arange(len(buckets)), classes]
    reach = np.maximum(changeable / max(len(stream), _LEAST_STREAM), ngram_shares[buckets])
    chosen: list[int] = []
    total_reach = 0.0
    for candidate in sorted(candidates, key=lambda index: reach[index] / support[index]):
        if total_reach + reach[candidate] <= MOST_REACH:
            total_reach += reach[candidate]
            chosen.append(int(buckets[candidate]))
    return chosen


def _counts_by_class(ngrams: csr_array, classes: Ints) -> Floats:
    """[n-gram, class]: how many rows of that class have it."""
    counts: Floats = ngrams.sign().T @ np.eye(len(CLASSES))[classes]
    return counts


def _keyness(counts: Floats, size: int, other_counts: Floats, other_size: int) -> Floats:
    """The log-likelihood ratio that a word is commoner in one set of posts than in another, or else zero."""
    pooled_shares = (counts + other_counts) / (size + other_size)
    ratios = xlogy(counts, counts / size / pooled_shares)
    ratios += xlogy(other_counts, other_counts / max(other_size, 1) / pooled_shares)
    return np.where(counts / size > pooled_shares, ratios, 0)
