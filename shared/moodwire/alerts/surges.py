"""Finding where a subject has far more posts than its past, and the rest of the stream, would lead one to expect."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from moodwire.alerts.episodes import Episode, joined, p_value_of
from moodwire.arrays import Floats, Ints, offsets_of
from moodwire.posts.times import DAY, HOUR, MINUTE

WINDOWS = (5 * MINUTE, 30 * MINUTE, 3 * HOUR)
BASELINES = (HOUR, DAY)  # each ends where the window starts
CYCLES = (DAY, 7 * DAY)
REACH = max(CYCLES) + 2 * max(WINDOWS)  # how far back from a window's end its test looks
LEAST_POSTS = 30
LEAST_RISE = 3.0  # times what each baseline predicts
LEAST_RISE_OVER_CYCLE = 2.0  # times what the same time yesterday, and last week, predicts
LEAST_RISE_ON_FIRST_DAY = 5.0  # with no yesterday to go by, it must be steeper than any morning
LEAST_BASELINE_MINUTES = 30
SIGNIFICANCE = 1e-6

_SHIFTS = (-1, -0.5, 0, 0.5, 1)  # in windows: a daily peak does not keep to the minute
_FEW_POSTS = 3


@dataclass
class Surge(Episode):
    expected: float  # the posts that it would have had at its usual rate
    p_value: float


class Counts:
    """A count for each of some minutes, in order of time."""

    def __init__(self, minutes: Ints, counts: Ints) -> None:
        self.minutes = minutes
        self._totals = offsets_of(counts)

    def between(self, starts: Ints, ends: Ints) -> Ints:
        return self._totals[self.minutes.searchsorted(ends)] - self._totals[self.minutes.searchsorted(starts)]


class Stream(NamedTuple):
    posts: Counts  # the subject's among them
    minutes_running: Counts  # a minute with no post at all may be a gap in collection, so it does not count


def find_surges(own: Counts, stream: Stream | None, start: int) -> list[Surge]:
    """Only windows that end after `start` are tested.

    With no `stream` it gives those that the subject's own posts allow: a cheap way to learn that there are none.
    """
    ends = own.minutes[own.minutes >= start] + MINUTE
    starts, ends = (ends[:, None] - WINDOWS).ravel(), np.repeat(ends, len(WINDOWS))
    is_busy = own.between(starts, ends) >= LEAST_POSTS
    starts, ends = starts[is_busy], ends[is_busy]
    posts, widths = own.between(starts, ends), ends - starts

    def compared_with(since: Ints, until: Ints) -> tuple[Ints, Floats]:
        """The posts of this other time, and how many times as many the window should have."""
        then, scale = own.between(since, until), widths / (until - since)
        if stream:
            running = stream.minutes_running
            by_time = running.between(starts, ends) / np.maximum(running.between(since, until), 1)
            by_the_rest = (stream.posts.between(starts, ends) - posts) / (
                stream.posts.between(since, until) - then + _FEW_POSTS
            )
            scale = np.max([scale, by_time, by_the_rest], axis=0)
        return then, scale

    baselines = [compared_with(starts - length, starts) for length in BASELINES]
    usual = np.max([then * scale for then, scale in baselines], axis=0)
    deviations = np.min([_deviations(posts, then, scale) for then, scale in baselines], axis=0)
    lags = [cycle + (shift * widths).astype(np.int64) for cycle in CYCLES for shift in _SHIFTS]
    at_this_time = np.max([np.multiply(*compared_with(starts - lag, ends - lag)) for lag in lags], axis=0)

    passes = (posts >= LEAST_RISE * usual) & (posts >= LEAST_RISE_OVER_CYCLE * at_this_time)
    passes &= deviations > -NormalDist().inv_cdf(SIGNIFICANCE)
    if stream:
        running = stream.minutes_running
        knows_yesterday = running.between(starts - DAY - HOUR, starts - DAY + HOUR) > 0
        passes &= knows_yesterday | ((widths < HOUR) & (posts >= LEAST_RISE_ON_FIRST_DAY * usual))
        passes &= running.between(starts - DAY, starts) >= LEAST_BASELINE_MINUTES

    first_minutes = own.minutes[own.minutes.searchsorted(starts)]
    expected = np.maximum(usual, at_this_time)
    figures = (column[passes].tolist() for column in (first_minutes, ends, posts, expected, deviations))
    return joined(
        Surge(since, until, until, count, mean, p_value_of(deviation))
        for since, until, count, mean, deviation in zip(*figures, strict=True)
    )


def _deviations(posts: Ints, then: Ints, scale: Floats) -> Floats:
    """A likelihood-ratio test that two counts come from one rate, where the first had `scale` times the exposure."""
    expected_then = (posts + then) / (1 + scale)
    ratio = posts * np.log(posts / (scale * expected_then)) + then * np.log(np.maximum(then, 1) / expected_then)
    deviations: Floats = np.sqrt(np.maximum(2 * ratio, 0))
    return deviations
