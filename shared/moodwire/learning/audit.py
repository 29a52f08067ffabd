"""A selection's true shares, from people's labels for a random sample of it.

This is prediction-powered inference with power tuning (Angelopoulos, Duchi and Zrnic, 2023). The predictions are
classes, so the tuned weights are the sample's confusion rates, and the estimate is the post-stratified one.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from typing_extensions import TypedDict

from moodwire.posts.labels import CLASSES

LEAST_LABELS = 30
_Z = NormalDist().inv_cdf(0.975)


class Share(TypedDict):
    estimate: float
    low: float
    high: float


class Audit(TypedDict):
    labels: int
    shares: dict[str, Share]


def audit(truths: Sequence[int], predictions: Sequence[int] | None, counts: Sequence[int]) -> Audit | None:
    """Each class's share with a 95% interval, or None if the sample is too small and is not the whole selection.

    `truths` and `predictions` are people's and the model's classes for a uniform sample, drawn without replacement.
    `counts` has the model's classes over the whole selection, the sample included. Predictions made by a model that
    has learnt from the sample flatter it: pass None for those, and the labels are used alone.
    """
    labels = len(truths)
    if predictions is None:
        predictions, counts = [0] * labels, [sum(counts)]
    confusion = np.zeros((len(counts), len(CLASSES)))  # [predicted, true]
    np.add.at(confusion, (np.array(predictions, np.intp), np.array(truths, np.intp)), 1)
    sampled = confusion.sum(1)
    unsampled = np.maximum(np.array(counts) - sampled, 0)
    posts = labels + unsampled.sum()
    if labels == 0 or (labels < LEAST_LABELS and posts > labels):
        return None

    # Only the unsampled posts are in doubt. Those of a class that the sample missed follow the whole sample.
    known = confusion.sum(0)
    evidence = np.where(sampled[:, None] > 0, confusion, known / labels)
    sizes = evidence.sum(1, keepdims=True)
    estimates = (known + unsampled @ (evidence / sizes)) / posts

    # Jeffreys' half a label each way: a sample without one mistake does not prove that the model makes none.
    rates = (evidence + 0.5) / (sizes + 1)
    variances = (unsampled * (1 + unsampled / sizes[:, 0])) @ (rates * (1 - rates)) / posts**2
    size_alone = labels * (posts - 1) / (posts - labels) if posts > labels else math.inf

    shares: dict[str, Share] = {}
    for name, estimate, variance, found in zip(CLASSES, estimates, variances, known, strict=True):
        effective_size = max(estimate * (1 - estimate) / variance, size_alone) if variance else math.inf
        low, high = _wilson(estimate, effective_size)
        least, most = found / posts, (found + posts - labels) / posts
        shares[name] = {
            "estimate": _rounded(estimate),
            "low": _rounded(max(low, least)),
            "high": _rounded(min(high, most)),
        }
    return {"labels": labels, "shares": shares}


def _wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's score interval, which unlike the normal one holds for shares near 0 and 1."""
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    half_width = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return centre - half_width, centre + half_width


def _rounded(share: float) -> float:
    return round(float(share), 4)
