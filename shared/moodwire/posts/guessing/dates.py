"""Which column says when a post was written, and reading it with the time of day and the zone beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any

from moodwire.errors import AmbiguousInput
from moodwire.posts.guessing.columns import named
from moodwire.posts.guessing.values import Column, Kind, is_no_value, read_clock
from moodwire.posts.layout import ambiguity, unboxed
from moodwire.posts.times import from_serial_day, is_credible, parse_time, parse_zone, read_time, shows_day_first

_TIME_NAMES = """
    createdat tweetcreated timestamp datetime createdutc created postedat publishedat date time
    """.split()
_POST_WORDS = frozenset("tweet post comment review message".split())
_WRITING_WORDS = frozenset("created creation create posted published publish sent".split())
_DATE_WORDS = _WRITING_WORDS | frozenset("date datetime timestamp day datum fecha data дата 日期 时间 发布时间".split())
_TIME_WORDS = _DATE_WORDS | {"time", "ts", "epoch", "unixtime", "utc", "at", "hour", "hora", "heure", "uhrzeit", "zeit"}
# The time of something else: the account, a later change, the export, or another post.
_OTHER_WORDS = frozenset(
    """
    user author account profile joined join birth birthday dob since updated update edited edit modified changed last
    deleted retrieved scraped crawled collected collection exported export fetched indexed inserted imported expires
    retweet retweeted quoted reply replied parent zone id count duration length video
    """.split()
)
_ZONE_NAMES = "timezone tz zone utcoffset gmtoffset".split()
_ZONE_IN_NAME = re.compile(r"\(([^()]+)\)")
_READABLE_SHARE = 0.6
_WIDEST_ZONE_GAP = timedelta(hours=26)
_QUARTER_HOUR = 900  # every zone is a whole number of these from UTC


@dataclass(frozen=True)
class TimeColumns:
    """How to read a record's time."""

    name: str
    clock: str | None = None
    zone: str | None = None
    named_zone: tzinfo | None = None  # as in `Date (UTC+1)`
    day_first: bool | None = None
    holds_serial_days: bool = False

    def read(self, value: Any, record: dict[str, Any]) -> int:
        zone = (parse_zone(str(record.get(self.zone))) if self.zone else None) or self.named_zone
        if isinstance(value, dict):
            value = unboxed(value)
        if self.holds_serial_days:
            value = from_serial_day(value) or value
        if self.clock and (clock := read_clock(record.get(self.clock))):
            since_midnight, clock_zone = clock
            zone = (parse_zone(clock_zone) if clock_zone else None) or zone
            day = _written_time(value, self.day_first, zone, settle=False)
            if day is not None and day.time() == time() and since_midnight < timedelta(days=1):
                value = day + since_midnight
        return parse_time(value, day_first=self.day_first, zone=zone)


def time_columns(column: Column, columns: Sequence[Column], day_first: bool | None, *, is_table: bool) -> TimeColumns:
    clocks = [other for other in columns if _is_clock(other)]
    zones = named(_ZONE_NAMES, columns)
    in_names = (_ZONE_IN_NAME.search(other.name) for other in (column, *clocks[:1]))
    if day_first is None:
        orders = {shows_day_first(cell) for cell in column.cells if isinstance(cell, str)} - {None}
        day_first = orders.pop() if len(orders) == 1 else None
    return TimeColumns(
        name=column.name,
        clock=clocks[0].name if clocks and not _has_time_of_day(column) else None,
        zone=zones[0].name if zones else None,
        named_zone=next((zone for found in in_names if found and (zone := parse_zone(found[1]))), None),
        day_first=day_first,
        holds_serial_days=is_table and _holds_serial_days(column),
    )


def time_column(columns: Sequence[Column], *, is_table: bool) -> Column | None:
    usual = named(_TIME_NAMES, columns)
    if usual and usual[0].plain_name == "createdat" and usual[0].values:
        return usual[0]
    readable = [c for c in columns if not c.mentions(_OTHER_WORDS) and _holds_times(c, is_table)]
    if not readable:
        return next((column for column in usual if column.kind is not Kind.CLOCK), None)
    candidates = (
        named(_TIME_NAMES, readable)[:1]
        or [column for column in readable if column.mentions(_POST_WORDS)]
        or [column for column in readable if column.mentions(_WRITING_WORDS)]
        or [column for column in readable if column.mentions(_TIME_WORDS)]
        or readable
    )
    best = candidates[0]
    if not all(_are_twins(best, other) for other in candidates[1:]):
        raise ambiguity("created_at", (column.name for column in candidates))
    # Exports often give a local time or a bare date, and the exact time beside it.
    return max([best, *(other for other in readable if other is not best and _are_twins(best, other))], key=_exactness)


def _holds_times(column: Column, is_table: bool) -> bool:
    if column.kind is not Kind.NUMBER:
        return column.share(Kind.TIME) >= _READABLE_SHARE
    if not column.mentions(_TIME_WORDS):
        return False
    epochs = [value for value in column.values if _is_epoch(value)]
    return len(epochs) >= _READABLE_SHARE * len(column.values) or (is_table and _holds_serial_days(column))


def _is_epoch(value: Any) -> bool:
    try:
        return is_credible(parse_time(value), value)
    except ValueError:
        return False


def _holds_serial_days(column: Column) -> bool:
    """A whole number under `time` is more likely a duration."""
    days = [day for value in column.values if (day := from_serial_day(value))]
    are_dates = column.mentions(_DATE_WORDS) or any(day.time() != time() for day in days)
    return are_dates and len(days) >= _READABLE_SHARE * len(column.values)


def _is_clock(column: Column) -> bool:
    is_unnamed = column.words == ("column",)
    is_named = column.mentions(_TIME_WORDS) and not column.mentions(_OTHER_WORDS)
    return (is_named or is_unnamed) and column.kind is Kind.CLOCK


def _written_time(
    value: Any, day_first: bool | None = None, zone: tzinfo | None = None, *, settle: bool = True
) -> datetime | None:
    """With `settle`, an ambiguous time gets any one of its readings."""
    try:
        return read_time(unboxed(value), day_first, zone)
    except AmbiguousInput:
        return _written_time(value, False, UTC, settle=False) if settle else None
    except (ValueError, ArithmeticError, TypeError):
        return None


def _has_time_of_day(column: Column) -> bool:
    return any(moment.time() != time() for value in column.values if (moment := _written_time(value)))


def _exactness(column: Column) -> tuple[bool, bool]:
    moment = _written_time(column.values[0])
    has_zone = column.mentions(frozenset(("utc", "gmt"))) or bool(moment and moment.tzinfo)
    return _has_time_of_day(column), has_zone


def _are_twins(one: Column, other: Column) -> bool:
    """Whether they give the same moments, but for a zone or the time of day."""
    rows = [row for row in zip(one.cells, other.cells, strict=False) if not any(map(is_no_value, row))][:20]
    is_timed = _has_time_of_day(one) and _has_time_of_day(other)
    for first, second in ((_written_time(a), _written_time(b)) for a, b in rows):
        if first is None or second is None:
            return False
        gap = abs(first.replace(tzinfo=None) - second.replace(tzinfo=None))
        is_zone_gap = (gap.total_seconds() + 60) % _QUARTER_HOUR < 120
        if gap > _WIDEST_ZONE_GAP or (is_timed and not is_zone_gap):
            return False
    return bool(rows)
