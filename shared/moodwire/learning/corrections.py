"""Learning from hand-picked corrections, which may teach only a few words and word pairs.

Corrections hide all the like posts that were right, so they say nothing of how common a class is. They do show
which words stand out among them. Those are learnt, until they could change the verdicts of 2% of the stream.
"""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from moodwire.arrays import Bools, Floats, Ints
from moodwire.learning.examples import Examples, Weights
from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.posts.labels import CLASSES

_MOST_REACH = 0.02  # of the stream
_AGREEMENT = 0.95  # of the corrections that have a word
_LEAST_STREAM = 1_000  # posts. Fewer cannot show which words are common

# Without a stream:
_UNFAMILIAR_SHARE = 2e-4  # of the training posts; about what sharing a hash bucket gives any word
_SHORT_RUN = 5
_LONG_RUN = 15
_SUBJECT_SUPPORT = 100  # a word in this many corrections is what the posts are about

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
    support = votes.max(1)
    is_agreed = (support > 1) & (support >= _AGREEMENT * votes.sum(1))
    buckets, support, classes = buckets[is_agreed], support[is_agreed], votes.argmax(1)[is_agreed]

    by_verdict = _counts_by_class(stream.ngrams[:, buckets], stream.verdicts)
    in_stream = by_verdict.sum(1)
    if len(stream) >= _LEAST_STREAM:
        # The more words are tried, the more stand out by luck.
        stands_out = _keyness(support, len(labels), in_stream, len(stream)) > math.log(len(is_agreed) + 1)
    else:
        stands_out = _is_taught_in_a_run(
            _longest_runs(examples.ngrams[:, buckets], labels), support, ngram_shares[buckets]
        )

    # A word can change only the posts that have it and are not yet of its class.
    changeable = in_stream - by_verdict[np.arange(len(buckets)), classes]
    reach = np.maximum(changeable / max(len(stream), _LEAST_STREAM), ngram_shares[buckets])
    chosen: list[int] = []
    total_reach = 0.0
    for word in sorted(np.flatnonzero(stands_out), key=lambda word: reach[word] / support[word]):
        if total_reach + reach[word] <= _MOST_REACH:
            total_reach += reach[word]
            chosen.append(int(buckets[word]))
    return chosen


def _counts_by_class(ngrams: csr_array, classes: Ints) -> Floats:
    """[n-gram, class]: how many rows of that class have it."""
    counts: Floats = ngrams.sign().T @ np.eye(len(CLASSES))[classes]
    return counts


def _keyness(counts: Floats, size: int, other_counts: Floats, other_size: int) -> Floats:
    """The log-likelihood ratio that a word is commoner in one set of posts than in another, or else zero."""
    pooled_shares = (counts + other_counts) / (size + other_size)
    ratios = xlogy(counts, counts / size / pooled_shares)
    ratios += xlogy(other_counts, other_counts / other_size / pooled_shares)
    return np.where(counts / size > pooled_shares, ratios, 0)


def _is_taught_in_a_run(runs: Ints, support: Floats, training_shares: Floats) -> Bools:
    """Someone who teaches a word gives examples of it in a row. A stream's own words are scattered among them."""
    is_new_word = (training_shares < _UNFAMILIAR_SHARE) & (2 * runs >= support)
    return (runs >= np.where(is_new_word, _SHORT_RUN, _LONG_RUN)) & (support < _SUBJECT_SUPPORT)


def _longest_runs(ngrams: csr_array, classes: Ints) -> Ints:
    """For each n-gram, the most rows in a row that have it, when each class's rows are put together."""
    columns = ngrams[np.argsort(classes, kind="stable")].tocsc()
    owners = np.repeat(np.arange(columns.shape[1]), np.diff(columns.indptr))
    is_start = (np.diff(columns.indices, prepend=-2) != 1) | (np.diff(owners, prepend=-1) != 0)
    starts = np.flatnonzero(is_start)
    longest = np.zeros(columns.shape[1], np.int64)
    np.maximum.at(longest, owners[starts], np.diff(starts, append=len(owners)))
    return longest
