"""Which words decided a result: those whose removal takes most from its label."""

import math
from collections.abc import Sequence, Set
from itertools import groupby

import numpy as np

from moodwire.arrays import Bools, Floats
from moodwire.models.interface import Model
from moodwire.models.scorer import Scorer
from moodwire.posts.labels import CLASSES, LabelName
from moodwire.posts.result import DecidingWord
from moodwire.text.spans import Span, word_spans
from moodwire.text.targets import mark_targets
from moodwire.text.words import UNIT, Words
from moodwire.watch.terms import target_key
from moodwire.watch.watchlist import Watchlist

_MOST_WORDS = 8
_LEAST_SHARE = 0.1  # of the strongest word's weight
_WORDS_TRIED_SINGLY = 64
_GROUPS = 16
_GROUPS_KEPT = 2


class Explainer:
    """Explains one verdict."""

    def __init__(
        self, model: Model, scorer: Scorer, watchlist: Watchlist, text: str, target: str | None, label: LabelName
    ) -> None:
        self._model = model
        self._scorer = scorer
        self._watchlist = watchlist
        self._text = text
        self._target = target
        self._label = CLASSES.index(label)

    def deciding_words(self) -> list[DecidingWord]:
        """Strongest first."""
        # Taking the target's own words out would change the question, not the answer.
        target_keys = self._target_keys()
        every_word = list(word_spans(self._text, self._model.lexicon.cleaner))
        spans = [span for span in every_word if span.key not in target_keys]
        while len(spans) > _WORDS_TRIED_SINGLY:
            spans = self._most_telling(spans)
        # In the whole of a long post, taking any word out would shift the windows that it is read in.
        left_out = _stretches_without(every_word, {*spans, *(span for span in every_word if span.key in target_keys)})
        weights = self._losses([[span] for span in spans], left_out).round(3)
        least_weight = _LEAST_SHARE * weights.max(initial=0)
        strongest = np.argsort(-weights, kind="stable")[:_MOST_WORDS].tolist()
        return [self._word(spans[index], float(weights[index])) for index in strongest if weights[index] > least_weight]

    def _word(self, span: Span, weight: float) -> DecidingWord:
        return {"text": self._text[span.start : span.end], "start": span.start, "end": span.end, "weight": weight}

    def _most_telling(self, spans: list[Span]) -> list[Span]:
        """Narrows a long post to a few stretches, so that the work stays near linear."""
        size = math.ceil(len(spans) / _GROUPS)
        groups = [spans[at : at + size] for at in range(0, len(spans), size)]
        kept = sorted(np.argsort(-self._losses(groups))[:_GROUPS_KEPT])
        return [span for group in kept for span in groups[group]]

    def _losses(self, removals: Sequence[Sequence[Span]], left_out: Sequence[Span] = ()) -> Floats:
        """The log-odds that the label loses by each removal."""
        texts = [_without(self._text, sorted([*left_out, *spans])) for spans in ((), *removals)]
        inputs = self._model.encode(*self._marked_words(texts))
        chances = self._scorer.probabilities(self._model, inputs)[:, self._label]
        chances = chances.astype(np.float64).clip(1e-7, 1 - 1e-7)
        log_odds = np.log(chances / (1 - chances))
        losses: Floats = log_odds[0] - log_odds[1:]
        return losses

    def _marked_words(self, texts: Sequence[str]) -> tuple[Words, Bools]:
        words = self._model.lexicon.words(texts)
        if not self._target:
            return words, np.zeros(len(words.table), bool)
        found = {
            index: units
            for index, terms in self._watchlist.mentions(texts, words).items()
            for term, units in terms.items()
            if target_key(term) == target_key(self._target)
        }
        sought = {index: self._target for index in range(len(texts)) if index not in found}
        return words, mark_targets(self._model.lexicon, texts, words, sought, found)

    def _target_keys(self) -> set[str]:
        words, in_target = self._marked_words([self._text])
        is_target_unit = in_target[words.table[:, UNIT] != 0]
        return {unit.key for unit, is_target in zip(words.units(0), is_target_unit, strict=True) if is_target}


def _stretches_without(words: Sequence[Span], kept: Set[Span]) -> list[Span]:
    runs = (list(run) for is_kept, run in groupby(words, kept.__contains__) if not is_kept)
    return [run[0]._replace(end=run[-1].end) for run in runs]


def _without(text: str, spans: Sequence[Span]) -> str:
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))
