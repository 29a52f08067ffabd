"""Finding where a subject's mood turns against its own baseline."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from moodwire.alerts.episodes import Episode, joined, p_value_of
from moodwire.arrays import Floats, Ints, offsets_of
from moodwire.posts.times import DAY, HOUR, MINUTE

BASELINE = DAY
WINDOWS = (MINUTE, 5 * MINUTE, 30 * MINUTE, 3 * HOUR)
LEAST_POSTS = 20
LEAST_BASELINE_POSTS = 40
LEAST_RISE = 0.15
# Every minute is tested at four widths, so the bar for one test has to be this high.
SIGNIFICANCE = 1e-5


@dataclass
class Turn(Episode):
    share: float
    baseline: float
    p_value: float


def find_turns(minutes: Ints, negatives: Ints, totals: Ints, start: int) -> list[Turn]:
    """From per-minute counts in order of time. Only windows that end after `start` are tested."""
    ends = minutes[minutes >= start] + MINUTE
    starts, ends = (ends[:, None] - WINDOWS).ravel(), np.repeat(ends, len(WINDOWS))
    before, first, last = (minutes.searchsorted(edge) for edge in (starts - BASELINE, starts, ends))
    negative, total = offsets_of(negatives), offsets_of(totals)
    k, n = negative[last] - negative[first], total[last] - total[first]
    base_k, base_n = negative[first] - negative[before], total[first] - total[before]
    share, baseline = k / np.maximum(n, 1), base_k / np.maximum(base_n, 1)
    # One-sided likelihood-ratio test that the window and its baseline have one negative share.
    ratio = _log_likelihood(k, n) + _log_likelihood(base_k, base_n) - _log_likelihood(k + base_k, n + base_n)
    deviations = np.sqrt(np.maximum(2 * ratio, 0))
    enough = (n >= LEAST_POSTS) & (base_n >= LEAST_BASELINE_POSTS)

    passes = enough & (share - baseline >= LEAST_RISE) & (deviations > -NormalDist().inv_cdf(SIGNIFICANCE))
    figures = (column[passes].tolist() for column in (minutes[first], ends, n, share, baseline, deviations))
    return joined(
        Turn(since, until, until, posts, now, before, p_value_of(deviation))
        for since, until, posts, now, before, deviation in zip(*figures, strict=True)
    )


def _log_likelihood(hits: Ints, trials: Ints) -> Floats:
    share = (hits / np.maximum(trials, 1)).clip(1e-12, 1 - 1e-12)
    likelihood: Floats = hits * np.log(share) + (trials - hits) * np.log(1 - share)
    return likelihood
