"""Turning the ordered log of labels into a head."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from moodwire.arrays import Bools, Ints
from moodwire.learning.corrections import learn_corrections
from moodwire.learning.examples import Examples, Weights, read_examples
from moodwire.learning.fair_labels import learn_fair_labels
from moodwire.learning.fairness import trusted_labels
from moodwire.learning.ftrl import Rule, compile_kernel
from moodwire.learning.labels import Label
from moodwire.models.head import Head, Progress, folder_head, text_key
from moodwire.models.interface import Model
from moodwire.posts.labels import CLASSES

RULE = Rule(rho1=0.5, epsilon=1e-3)
_LONG_RUN = 200  # of held-back labels. Honest ones from a hard domain may need nearly this many to prove themselves


@dataclass
class _FairFit:
    """What the fair labels teach. It is kept until there are more of them."""

    weights: Weights  # with those of the folder's own head
    trusted: Bools  # for each fair label
    progress: Progress


class HeadLearner:
    """The head is a function of the labels, their order and the sample of the stream, however they were batched.

    It is the sum of three parts: the head in the model's folder, if any; what fair labels teach on top of that;
    and the words that corrections teach on top of both.
    """

    def __init__(self, model: Model, rule: Rule = RULE, *, shuffles: bool = False) -> None:
        """`shuffles` is for a file, which may be sorted by label or subject and is a fair sample only as a whole."""
        self._shuffles = shuffles
        self._model = model
        self._rule = rule
        nothing = read_examples(model, [], [])
        zero = nothing.zero_weights()
        self._base = folder_head(model.card) or Head(zero.ngrams, zero.dense, {}, nothing.keys, Progress())
        self._base_label_keys = set(self._base.label_keys.tolist())
        self._batches = [nothing]
        self._labels: list[int] = []
        self._fair: list[bool] = []
        self._fair_fit: _FairFit | None = None
        self._stream_texts: list[str] = []
        self._stream = nothing
        compile_kernel()

    def learn(self, labels: Sequence[Label]) -> None:
        """Labels that the folder's own head has learnt are passed over."""
        new = [
            one
            for one in labels
            if _label_key(text_key(one.text, one.topic), one.label, one.fair) not in self._base_label_keys
        ]
        self._batches.append(read_examples(self._model, [one.text for one in new], [one.topic for one in new]))
        self._labels += [one.label for one in new]
        self._fair += [one.fair for one in new]

    def head(self, stream: Sequence[str] = ()) -> Head:
        """`stream` is a uniform sample of the posts that the head will serve. It tells which words are common."""
        examples = Examples.joined(self._batches)
        self._batches = [examples]
        labels = np.array(self._labels, np.int64)
        fair_rows = np.flatnonzero(self._fair)
        if self._shuffles:
            np.random.default_rng(0).shuffle(fair_rows)
        if self._fair_fit is None or len(self._fair_fit.trusted) != len(fair_rows):
            self._fair_fit = self._fit_fair_labels(examples[fair_rows], labels[fair_rows])
        trusted_rows = fair_rows[self._fair_fit.trusted]

        last_rows = {key: row for row, key in enumerate(examples.keys.tolist())}
        corrected_rows = np.setdiff1d(np.fromiter(last_rows.values(), np.int64), trusted_rows)
        corrected = examples[corrected_rows]
        weights = self._fair_fit.weights
        if len(corrected):
            # Trusted labels are posts of the stream too, and may be all that is known of it.
            posts = Examples.joined([self._read_stream(stream), examples[trusted_rows]])
            uncorrected = posts[~np.isin(posts.keys, corrected.keys)]
            weights += learn_corrections(
                corrected.under(weights),
                labels[corrected_rows],
                uncorrected.under(weights),
                self._model.ngram_shares,
                self._rule,
            )

        corrections = {key: label for key, label in self._base.corrections.items() if key not in last_rows}
        corrections.update(zip(corrected.keys.tolist(), labels[corrected_rows].tolist(), strict=True))
        progress = replace(self._fair_fit.progress, learnt=self._base.progress.learnt + len(labels))
        return Head(weights.ngrams, weights.dense, corrections, self._label_keys(examples.keys.tolist()), progress)

    def _fit_fair_labels(self, frozen: Examples, labels: Ints) -> _FairFit:
        base = Weights(self._base.ngram_weights, self._base.dense_weights)
        examples = frozen.under(base)
        trusted = trusted_labels(labels, examples.verdicts)
        learnt, first_verdicts = learn_fair_labels(
            examples[trusted], labels[trusted], self._model.ngram_shares, self._rule
        )
        verdicts = examples.under(learnt).verdicts
        verdicts[trusted] = first_verdicts
        progress = Progress(
            fair=len(labels),
            held_back=int((~trusted).sum()),
            holding_back=len(labels) >= _LONG_RUN and not trusted[-_LONG_RUN:].any(),
            head_right=int((verdicts == labels).sum()),
            frozen_right=int((frozen.verdicts == labels).sum()),
        )
        return _FairFit(base + learnt, trusted, progress)

    def _read_stream(self, texts: Sequence[str]) -> Examples:
        if list(texts) != self._stream_texts:
            self._stream = read_examples(self._model, texts, [None] * len(texts))
            self._stream_texts = list(texts)
        return self._stream

    def _label_keys(self, text_keys: Sequence[int]) -> Ints:
        """A correction of the folder's head that has since been replaced is left out, so that it can be sent again."""
        replaced = {_label_key(key, label, False) for key in text_keys for label in range(len(CLASSES))}
        own = map(_label_key, text_keys, self._labels, self._fair)
        return np.array(sorted((self._base_label_keys - replaced).union(own)), np.int64)


def _label_key(key: int, label: int, fair: bool) -> int:
    return key ^ (2 * label + fair)
