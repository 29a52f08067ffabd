"""Times and durations, as milliseconds."""

import re
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from zoneinfo import ZoneInfo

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
# 20240304, then as far as it goes: hour, minute, second and millisecond.
_COMPACT = re.compile(r"(19[7-9]\d|20\d\d)(\d\d)(\d\d)(?:(\d\d)(?:(\d\d)(?:(\d\d)(\d{3})?)?)?)?")
_FIGURES = re.compile(r"([0-9]{1,2})([/.-])([0-9]{1,2})\2[0-9]{2}")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}|[0-9]+[/.-]\w+[/.-][0-9]{2}")
_X_TIME = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d (?:[+-]\d{4}|[PME][SD]T|UTC) \d{4}")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-]?)([01]?[0-9]):?([0-5][0-9])?")
# The names that have one meaning. IST, CST and BST each have several.
_ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip
_SERIAL_DAY_OF_1970 = 25_569  # a spreadsheet counts days from 1899
_START_OF_1995 = 788_918_400_000


def now() -> int:
    return time.time_ns() // 1_000_000


def parse_time(
    value: object, field: str = "created_at", day_first: bool | None = None, zone: tzinfo | None = None
) -> int:
    """A date as people and platforms write it, or an epoch number. One that names no zone is in `zone`, or UTC."""
    try:
        written = _from_text(value, day_first, zone) if isinstance(value, str) else read_time(value)
        moment = ((written if written.tzinfo else written.replace(tzinfo=zone or UTC)) - _EPOCH) // _MILLISECOND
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


def read_time(value: object, day_first: bool | None = None, zone: tzinfo | None = None) -> datetime:
    """The time as it is written, so with no zone if it names none. Raises ValueError or OverflowError."""
    if isinstance(value, str):
        return _from_text(value, day_first, zone)
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_number(value)
    raise ValueError


def is_credible(moment: int, written: object) -> bool:
    """A bare number under a name that is only a guess may be a count or an id, unless it gives a post's likely time."""
    is_number = isinstance(written, int | float) or (isinstance(written, str) and written.isdecimal())
    return not is_number or _START_OF_1995 <= moment <= now() + DAY


def from_serial_day(value: object) -> datetime | None:
    """A spreadsheet's count of days, if this number is one between 1995 and today."""
    if isinstance(value, str):
        figures = value.strip().replace(",", ".")
        value = float(figures) if _NUMBER.fullmatch(figures) else None
    if not isinstance(value, int | float):
        return None
    moment = (value - _SERIAL_DAY_OF_1970) * DAY
    if not _START_OF_1995 <= moment <= now() + DAY:
        return None
    return datetime(1970, 1, 1) + timedelta(seconds=round(moment / SECOND))


@lru_cache(maxsize=256)
def parse_zone(name: str) -> tzinfo | None:
    """From `+0530`, `UTC-5`, `PST` or `Europe/Paris`; None for anything else."""
    name = name.strip()
    if name in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name) if "/" in name else None
    return None


def shows_day_first(text: str) -> bool | None:
    """What a date in figures gives away of its order: 25/03 does, 03/04 does not."""
    if not (found := _FIGURES.match(text.strip())):
        return None
    first, separator, second = int(found[1]), found[2], int(found[3])
    if first > 12:
        return True
    if second > 12:
        return False
    return True if separator == "." else None  # no country puts the month first with dots


def _from_text(text: str, day_first: bool | None, zone: tzinfo | None) -> datetime:
    text = text.strip()
    if "-" not in text and (found := _NUMBER.fullmatch(text)):
        return _from_number(float(text) if found[1] else int(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if _X_TIME.fullmatch(text):
        return parsedate_to_datetime(text)
    if len(text) > 100 or not _YEAR.search(text):
        raise ValueError
    if (found := _FIGURES.match(text)) and day_first is None:
        day_first = shows_day_first(text)
        if day_first is None and int(found[1]) != int(found[3]):
            raise AmbiguousInput(f"the date {text!r} has two readings; say which with --day-first or --month-first")
    from dateutil import parser  # slow, so it comes last

    text = re.sub(r"(?:GMT|UTC)(?=[+-])|·", " ", text)  # dateutil would turn the sign round, as POSIX does
    text = re.sub(r"(?<=\d) \([\w ]+\)$", "", text)  # JavaScript spells the zone out after its offset
    zones = partial(_named_zone, zone)
    return parser.parse(text, default=datetime(1, 1, 1), dayfirst=bool(found and day_first), tzinfos=zones)


def _named_zone(stated: tzinfo | None, name: str | None, offset: int | None) -> tzinfo | int | None:
    if not name or offset is not None:
        return offset
    if zone := stated or parse_zone(name):
        return zone
    raise AmbiguousInput(
        f"the time zone {name} has several meanings; write it as an offset such as +01:00, or give --time-field none"
    )


def _from_number(number: float) -> datetime:
    # Ten digits are epoch seconds too, and mean that unless those lie ahead.
    is_past_epoch = 1e9 <= number < 1e10 and number * SECOND <= now() + DAY
    if not is_past_epoch and number % 1 == 0 and (compact := _COMPACT.fullmatch(str(int(number)))):
        with suppress(ValueError):
            year, month, day, hour, minute, second, millisecond = map(int, compact.groups("0"))
            return datetime(year, month, day, hour, minute, second, millisecond * 1000)
    if not number >= 1e8:  # a year or a count, far more likely than a time in 1972
        raise ValueError
    # Seconds, then milli-, micro- and nanoseconds: the ranges meet in the years 1973 and 5138.
    per_second = 1 if number < 1e11 else 10**3 if number < 1e14 else 10**6 if number < 1e17 else 10**9
    return _EPOCH + int(number * SECOND // per_second) * _MILLISECOND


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
