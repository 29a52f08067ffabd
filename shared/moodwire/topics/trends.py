"""Which topics are rising. Shares are counted in posts, so a replay gives what the live stream gave."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import pdtrc, xlogy

from moodwire.arrays import Bools, Floats, Ints
from moodwire.posts.times import MINUTE
from moodwire.topics.topic import Topic

MOST_TRENDING = 3
BREAKOUT_POSTS = 40
# Before anything is known, a topic's usual share is taken to be this, so standing subjects are no news at the start.
_PRIOR_SHARE = 0.05
_PRIOR_POSTS_FOR_TRENDS, _PRIOR_POSTS_FOR_BREAKOUTS = 40, 400
_LEAST_TREND = 2.0
_LEAST_RECENT_SHARE = 0.003
_LEAST_SURPRISE = 4.0  # a log likelihood ratio
_LEAST_SURPRISE_OF_THE_LEADER = 0.1
_BREAKOUT_RISE = 4.0
_BREAKOUT_WINDOW = 4_000  # posts, so a breakout has at least 1% of the stream
_DISORDER = 10 * MINUTE  # that a live stream may have
_CALM = 0.25  # half-lives, before a topic can break out again


@dataclass
class Breakout:
    topic_id: int
    since: int  # post times
    until: int
    posts: int
    expected: float
    p_value: float


class _Run(NamedTuple):
    places: Ints
    expected: float


def trends(topics: Sequence[Topic], posts: float, recent_posts: float, may_trend: Bools) -> tuple[Floats, Bools]:
    """Each topic's recent share over its share before that, and the few whose rise is the most surprising."""
    recent = np.array([topic.recent_volume for topic in topics])
    earlier = np.array([topic.volume for topic in topics]) - recent
    expected = max(recent_posts, 1) * _usual_share(earlier, posts - recent_posts, _PRIOR_POSTS_FOR_TRENDS)
    trend = recent / expected
    is_rising = may_trend & (trend >= _LEAST_TREND) & (recent >= _LEAST_RECENT_SHARE * recent_posts)
    surprise = is_rising * (xlogy(recent, trend) - recent + expected)
    trending = surprise >= max(_LEAST_SURPRISE, _LEAST_SURPRISE_OF_THE_LEADER * surprise.max(initial=0))
    trending[np.argsort(-surprise, kind="stable")[MOST_TRENDING:]] = False
    return trend, trending


class BreakoutWatch:
    """A topic breaks out when its last 40 posts came at four times its usual share of the stream."""

    def __init__(self) -> None:
        self._ids = np.zeros(0, np.int64)  # of the latest posts' topics, or 0
        self._times = np.zeros(0, np.int64)

    def merge(self, merged: int, successor: int) -> None:
        self._ids[self._ids == merged] = successor

    def observe(
        self, ids: Ints, times: Ints, topics: Sequence[Topic], related: Bools, posts: float, clock: float
    ) -> list[Breakout]:
        """Takes the next posts, in order. The topics' volumes and `posts` count them already.

        `related` says of each two topics whether they are parts of one story.
        """
        self._ids = np.append(self._ids[-_BREAKOUT_WINDOW:], ids)
        self._times = np.append(self._times[-_BREAKOUT_WINDOW:], times)
        counts = Counter(self._ids.tolist())
        busy = (row for row, topic in enumerate(topics) if counts[topic.id] >= BREAKOUT_POSTS)
        runs = {row: run for row in busy if (run := self._first_run(topics[row], posts, len(self._ids) - len(ids)))}

        breakouts = []
        for row, (places, expected) in sorted(runs.items(), key=lambda item: item[1].places[-1]):
            if not self._is_in_time_order(places[0], places[-1]):
                continue
            story = [other.id for other in compress(topics, related[row]) if _is_ongoing(other, clock)]
            is_side_topic = np.isin(self._ids[places[0] : places[-1]], story).sum() >= BREAKOUT_POSTS
            if not is_side_topic and not _is_ongoing(topics[row], clock):
                since, until = int(self._times[places].min()), int(self._times[places].max()) + 1
                p_value = float(pdtrc(BREAKOUT_POSTS - 1, expected))
                breakouts.append(Breakout(topics[row].id, since, until, BREAKOUT_POSTS, expected, p_value))
            topics[row].broke_out = clock
        return breakouts

    def _is_in_time_order(self, first: int, last: int) -> bool:
        """Whether these posts follow those before them. In a file sorted by brand, each brand would break out."""
        stretches = np.split(self._times[: last + 1], [first, (first + last) // 2])
        medians = [np.median(times) for times in stretches if len(times)]
        return bool((np.diff(medians) > -_DISORDER).all())

    def _first_run(self, topic: Topic, posts: float, first_new: int) -> _Run | None:
        """The first run of its posts that came quickly enough, of those that end among the new posts."""
        places = np.flatnonzero(self._ids == topic.id)
        firsts, lasts = places[: len(places) - BREAKOUT_POSTS + 1], places[BREAKOUT_POSTS - 1 :]
        own_before = topic.volume - len(places) + np.arange(len(firsts))
        spans = lasts - firsts + 1
        expected = spans * _usual_share(own_before, posts - len(self._ids) + firsts, _PRIOR_POSTS_FOR_BREAKOUTS)
        passes = (lasts >= first_new) & (spans <= _BREAKOUT_WINDOW) & (expected * _BREAKOUT_RISE <= BREAKOUT_POSTS)
        first = int(passes.argmax())
        return _Run(places[first : first + BREAKOUT_POSTS], float(expected[first])) if passes[first] else None


def _is_ongoing(topic: Topic, clock: float) -> bool:
    """Whether it has broken out, and not yet been calm for long."""
    return topic.broke_out is not None and clock - topic.broke_out <= _CALM


def _usual_share(own_posts: Floats, posts: Floats | float, prior_posts: int) -> Floats:
    shares: Floats = (np.maximum(own_posts, 0) + _PRIOR_SHARE * prior_posts) / (np.maximum(posts, 0) + prior_posts)
    return shares
