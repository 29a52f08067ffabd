"""Times and durations, as milliseconds."""

import re
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

from moodwire.errors import AmbiguousInput, InvalidInput

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = (datetime(9000, 1, 1, tzinfo=UTC) - _EPOCH) // _MILLISECOND
_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_NUMBER = re.compile(r"[0-9]{1,19}(\.[0-9]+)?")
_FIGURES = re.compile(r"([0-9]{1,2})([/.-])([0-9]{1,2})\2[0-9]{2}")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}|[0-9]+[/.-]\w+[/.-][0-9]{2}")
_X_TIME = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}")
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
    "JST": 9,
}
# A spreadsheet counts days from 1899; these are the years 1995 to 2099.
_SERIAL_DAYS, _SERIAL_EPOCH = (34_700, 73_000), 25_569


def now() -> int:
    return time.time_ns() // 1_000_000


def parse_time(value: object, field: str = "created_at", day_first: bool | None = None) -> int:
    """A date as people and platforms write it, or an epoch number. A time with no zone is UTC."""
    try:
        moment = _milliseconds(_from_text(value.strip(), day_first) if isinstance(value, str) else value)
    except AmbiguousInput:
        raise
    except (ValueError, ArithmeticError, TypeError):
        moment = -1
    if not 0 <= moment < _LATEST:
        raise InvalidInput(
            f"{field} is not a time since 1970: {ascii(value)[:60]}; "
            "use ISO 8601 such as 2026-03-04T10:15:00Z, or epoch seconds or milliseconds"
        )
    return moment


def shows_day_first(text: str) -> bool | None:
    """What a date in figures gives away of its order: 25/03 does, 03/04 does not."""
    if not (found := _FIGURES.match(text.strip())):
        return None
    first, second = int(found[1]), int(found[3])
    return True if first > 12 or (found[2] == "." and second <= 12) else False if second > 12 else None


def _from_text(text: str, day_first: bool | None) -> float | datetime:
    if _NUMBER.fullmatch(text) and not (len(text) == 8 and text.isdigit()):
        return float(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if _X_TIME.fullmatch(text):
        return parsedate_to_datetime(text)
    if len(text) > 64 or not _YEAR.search(text):
        raise ValueError
    if (found := _FIGURES.match(text)) and day_first is None:
        day_first = shows_day_first(text)
        if day_first is None and int(found[1]) != int(found[3]):
            raise AmbiguousInput(f"the date {text!r} has two readings; say which with --day-first or --month-first")
    from dateutil import parser  # slow, so it comes last

    text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text)  # dateutil would turn the sign round, as POSIX does
    return parser.parse(text, default=datetime(1, 1, 1), dayfirst=bool(found and day_first), tzinfos=_zone)


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None and name not in _ZONE_HOURS:
        raise AmbiguousInput(f"the time zone {name} has several meanings; write it as an offset such as +01:00")
    return _ZONE_HOURS[name] * 3600 if name and offset is None else offset


def _milliseconds(value: object) -> int:
    if type(value) is date:
        value = datetime(value.year, value.month, value.day)
    if isinstance(value, datetime):
        return ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise TypeError
    if _SERIAL_DAYS[0] < value < _SERIAL_DAYS[1]:
        return round((value - _SERIAL_EPOCH) * DAY / SECOND) * SECOND
    if value < 1e8:  # a year or a count, far more likely than a time in 1972
        raise ValueError
    # Seconds, then milli-, micro- and nanoseconds: the ranges meet in the years 1973 and 5138.
    for below, per_second in ((1e11, 1), (1e14, 10**3), (1e17, 10**6)):
        if value < below:
            return int(value * SECOND // per_second)
    return int(value // 10**6)


@lru_cache(maxsize=4096)
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def format_time(moment: int) -> str:
    second, rest = divmod(moment, SECOND)
    return f"{_format_second(second)}.{rest:03}Z" if rest else f"{_format_second(second)}Z"


def parse_duration(text: str, field: str = "window") -> int:
    found = re.fullmatch(r"([0-9]{1,9})([smhdw])", text.strip())
    if not found or not int(found[1]):
        raise InvalidInput(f"{field} must be a duration such as 90s, 15m, 2h or 7d, not {ascii(text)[:40]}")
    return min(int(found[1]) * _UNITS[found[2]], _LATEST)
