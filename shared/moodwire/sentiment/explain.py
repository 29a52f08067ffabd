"""Which words decided a result: those whose removal takes most from its label."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from moodwire.arrays import Floats
from moodwire.features.featurizer import Featurizer
from moodwire.posts.post import Post
from moodwire.sentiment.labels import CLASSES
from moodwire.sentiment.scorer import Result, Scorer

Span = tuple[int, int]

_WORD = re.compile(
    r"(?P<link>https?://\S+)|(?:&lt;|<)/?3+|&#?\w+;|[:;=]['\-]?[()/|DP]+(?!\w)|[#@$]?\w+(?:['’]\w+)*"
    r"|[^\w\s\x00-\u206f](?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)*"
)
_MOST_WORDS = 8
_LEAST_SHARE = 0.1
_WORDS_TRIED_SINGLY = 64
_GROUPS = 16
_GROUPS_KEPT = 2


def explain(post: Post, result: Result, featurizer: Featurizer, scorer: Scorer) -> list[dict[str, Any]]:
    """Strongest first. `weight` is the log-odds that the label loses without the word."""
    label = CLASSES.index(result["label"])
    base = Featurizer(featurizer.lexicon)  # the target is settled; nothing may choose another

    def losses(removals: Sequence[Sequence[Span]]) -> Floats:
        variants = [Post(_without(post.text, spans), topic=result["topic"]) for spans in ((), *removals)]
        chance = scorer.probabilities(base(variants))[:, label].astype(np.float64).clip(1e-7, 1 - 1e-7)
        odds = np.log(chance / (1 - chance))
        lost: Floats = odds[0] - odds[1:]
        return lost

    # Taking the topic's own words out would change the question, not the answer.
    own = {word.lstrip("#@$").casefold() for word in (result["topic"] or "").split()}
    spans = [
        span for span in _spans(post.text, featurizer) if post.text[slice(*span)].lstrip("#@$").casefold() not in own
    ]
    # A long post is narrowed to its telling stretches first, so that the work stays near linear.
    while len(spans) > _WORDS_TRIED_SINGLY:
        size = -(-len(spans) // _GROUPS)
        groups = [spans[at : at + size] for at in range(0, len(spans), size)]
        spans = [span for best in sorted(np.argsort(-losses(groups))[:_GROUPS_KEPT]) for span in groups[best]]
    weights = losses([[span] for span in spans])
    return [
        {"text": post.text[slice(*spans[i])], "start": spans[i][0], "end": spans[i][1], "weight": weight}
        for i in np.argsort(-weights, kind="stable")[:_MOST_WORDS]
        if (weight := round(float(weights[i]), 3)) > max(_LEAST_SHARE * weights.max(), 0)
    ]


def _spans(text: str, featurizer: Featurizer) -> Iterator[Span]:
    for found in _WORD.finditer(text):
        start = found.start()
        for segment in () if found["link"] else featurizer.lexicon.cleaner.segments(found[0]):
            yield start, start + len(segment)
            start += len(segment)


def _without(text: str, spans: Sequence[Span]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
