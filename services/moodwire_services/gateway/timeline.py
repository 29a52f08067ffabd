"""The range that an answer really counts, and the steps of its series."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import date, datetime, time, tzinfo
from functools import cached_property
from itertools import pairwise

from moodwire.errors import InvalidInput
from moodwire.posts.times import DAY, HOUR, MINUTE, SECOND, now, parse_duration
from moodwire_services.store import periods
from moodwire_services.store.database import Database
from moodwire_services.store.selection import Selection
from moodwire_services.store.tallies import Grid, extent

_STEPS = (MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY)
_MOST_POINTS = 20_000
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_A_MONDAY = date(1970, 1, 5).toordinal()


@dataclass(frozen=True)
class Extent:
    """A selection whose range is closed, and starts and ends where buckets of counts do."""

    selection: Selection
    since: int
    until: int
    resolution: int  # the width of its widest bucket

    @classmethod
    def of(cls, database: Database, selection: Selection) -> "Extent":
        """An open end reaches as far as the counts do."""
        since, until = selection.since, selection.until
        if since is None or until is None:
            first, last = extent(database) or (now(), now())
            since = min(first, first if until is None else until) if since is None else since
            until = max(last + 1, since) if until is None else until
        resolution = MINUTE if selection.needs_posts else periods.resolution(database, since, until)
        since_width = until_width = resolution
        if resolution > MINUTE:  # the ends widen only if the buckets there have been merged
            since_width = periods.resolution(database, since, since + 1)
            until_width = periods.resolution(database, until - 1, until)
        since -= since % since_width
        until += -until % until_width
        return cls(replace(selection, since=since, until=until), since, until, resolution)


@dataclass(frozen=True)
class Timeline:
    step: int
    starts: list[int]

    @classmethod
    def of(cls, covered: Extent, zone: tzinfo, interval: str | None = None, points: int = 200) -> "Timeline":
        """A step is never narrower than the buckets that it is made of."""
        length = covered.until - covered.since
        if interval is None:
            step = next((step for step in _STEPS if length / step <= points), _STEPS[-1])
        elif (step := parse_duration(interval, "interval")) % MINUTE:
            raise InvalidInput("interval must be a whole number of minutes")
        step += -step % covered.resolution
        if length / step > _MOST_POINTS:
            raise InvalidInput(f"a series may have at most {_MOST_POINTS:,} points; widen interval or narrow the range")
        find_starts = _day_starts if step % DAY == 0 else _clock_starts
        starts = find_starts(covered.since, covered.until, step, zone)
        return cls(step, [start - start % covered.resolution for start in starts])

    @cached_property
    def grid(self) -> Grid | None:
        """The widest equal steps that no start cuts. Days differ in length when the clocks change."""
        if len(self.starts) < 2:
            return None
        step = math.gcd(*(later - earlier for earlier, later in pairwise(self.starts)))
        return Grid(step, self.starts[0] % step)

    def place_of(self, moment: int) -> int:
        return max(bisect_right(self.starts, moment) - 1, 0)


def _clock_starts(since: int, until: int, step: int, zone: tzinfo) -> list[int]:
    offset = datetime.fromtimestamp(since / SECOND, zone).utcoffset()
    local_since = since + round(SECOND * offset.total_seconds() if offset else 0)
    return list(range(since - local_since % step, until, step))


def _day_starts(since: int, until: int, step: int, zone: tzinfo) -> list[int]:
    """Midnights in the zone. Weeks start on Monday."""
    days = step // DAY
    first_day, last_day = (datetime.fromtimestamp(end / SECOND, zone).toordinal() for end in (since, until - 1))
    origin = _A_MONDAY if days % 7 == 0 else _EPOCH_DAY
    first_day = max(first_day - (first_day - origin) % days, _EPOCH_DAY - 366)
    midnights = (datetime.combine(date.fromordinal(day), time(), zone) for day in range(first_day, last_day + 1, days))
    return [round(SECOND * midnight.timestamp()) for midnight in midnights]
