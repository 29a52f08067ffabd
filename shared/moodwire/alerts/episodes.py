"""What every kind of alert shares: many windows are tested, and a run of those that pass is one episode."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from moodwire.posts.times import HOUR

COOL_DOWN = HOUR


@dataclass
class Episode:
    """`since`, `until` and the figures are those of the first window that passed."""

    since: int
    until: int
    lasted_until: int
    posts: int


AnyEpisode = TypeVar("AnyEpisode", bound=Episode)


def joined(windows: Iterable[AnyEpisode]) -> list[AnyEpisode]:
    """From windows in the order of their ends."""
    episodes: list[AnyEpisode] = []
    for window in windows:
        if episodes and window.since < episodes[-1].lasted_until + COOL_DOWN:
            episodes[-1].lasted_until = window.until
        else:
            episodes.append(window)
    return episodes


def p_value_of(deviations: float) -> float:
    """One-sided, for so many standard deviations."""
    return math.erfc(deviations / math.sqrt(2)) / 2
