"""Shaping tallies into counts, means and time series."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from moodwire.errors import InvalidInput
from moodwire.posts.times import DAY, HOUR, MINUTE, format_time, now, parse_duration
from moodwire.posts.labels import CLASSES
from moodwire_services.store.database import Database
from moodwire_services.store.selection import SEARCHED_POSTS, Selection
from moodwire_services.store.tables import SCORE_SCALE
from moodwire_services.store.tallies import Tally, extent

_INTERVALS = (MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY)
_MOST_POINTS = 20_000


@dataclass(frozen=True)
class Span:
    """The range that an answer covers, and the step of its series."""

    selection: Selection
    since: int
    until: int
    interval: int

    @classmethod
    def of(cls, database: Database, selection: Selection, interval: str | None = None, points: int = 200) -> "Span":
        """An open end reaches as far as the stored counts do."""
        since, until = selection.since, selection.until
        if since is None or until is None:
            first, last = extent(database) or (now() // MINUTE * MINUTE,) * 2
            since = min(first, first if until is None else until) if since is None else since
            until = max(last + MINUTE, since) if until is None else until
        if interval is None:
            step = next((step for step in _INTERVALS if (until - since) / step <= points), _INTERVALS[-1])
        elif (step := parse_duration(interval, "interval")) % MINUTE:
            raise InvalidInput("interval must be a whole number of minutes")
        if (until - since) / step > _MOST_POINTS:
            raise InvalidInput(f"a series may have at most {_MOST_POINTS:,} points; widen interval or narrow the range")
        return cls(replace(selection, since=since, until=until), since, until, step)

    def covered(self) -> dict[str, Any]:
        searched = {"searched_newest": SEARCHED_POSTS} if self.selection.words else {}
        return {"since": format_time(self.since), "until": format_time(self.until), **searched}

    def series(self, tallies: Iterable[Tally]) -> list[dict[str, Any]]:
        by_start = grouped(tallies, "start")
        starts = range(self.since - self.since % self.interval, self.until, self.interval)
        return [{"start": format_time(start), **figures(by_start.get(start, ()))} for start in starts]


def grouped(tallies: Iterable[Tally], field: str = "group") -> dict[Any, list[Tally]]:
    groups = defaultdict(list)
    for one in tallies:
        groups[getattr(one, field)].append(one)
    return groups


def volume(tallies: Iterable[Tally]) -> int:
    return sum(one.posts for one in tallies)


def figures(tallies: Iterable[Tally]) -> dict[str, Any]:
    counts, score_sum = [0] * (len(CLASSES) + 1), 0  # skipped posts, whose label is -1, come last
    for one in tallies:
        counts[one.label] += one.posts
        score_sum += one.score_sum
    scored = sum(counts) - counts[-1]
    return {
        "count": sum(counts),
        "counts": dict(zip(CLASSES, counts, strict=False)),
        "skipped": counts[-1],
        "mean_score": round(score_sum / scored / SCORE_SCALE, 4) if scored else None,
    }
