"""What is known of each quarter of an hour of post time.

Its minutes merge once its posts are gone. Every time zone's day starts on a quarter, so days can still be told apart.
"""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, bindparam, func, or_, select, update

from moodwire.posts.times import HOUR, MINUTE
from moodwire_services.store.bulk import insert_columns
from moodwire_services.store.database import Database
from moodwire_services.store.tables import periods

PERIOD = 15 * MINUTE
_WIDEST_BUCKET = HOUR  # as schema 0001 merged them
_END_OF_TIME = 2**62

_TOUCH = "ON CONFLICT (start) DO UPDATE SET touched_at = excluded.touched_at, unmerged_at = excluded.unmerged_at"
_RESOLUTION = select(func.max(periods.c.resolution)).where(
    periods.c.start >= bindparam("first"), periods.c.start < bindparam("until")
)
_EXPIRED_UNTIL = select(func.max(periods.c.expired_until)).where(
    periods.c.start > bindparam("after"), periods.c.start < bindparam("until")
)


def period_of(moment: int) -> int:
    return moment - moment % PERIOD


def touch(connection: Connection, starts: Collection[int], moment: int, *, is_arrival: bool) -> None:
    """Notes that these periods' counts have changed."""
    count = len(starts)
    columns = {
        "start": sorted(starts),
        "resolution": [MINUTE] * count,
        "touched_at": [moment] * count,
        "unmerged_at": [moment] * count,
        "arrived_at": [moment if is_arrival else 0] * count,
    }
    on_conflict = f"{_TOUCH}, arrived_at = excluded.arrived_at" if is_arrival else _TOUCH
    insert_columns(connection, periods, columns, on_conflict)


def note_expired(connection: Connection, post_times: Iterable[int]) -> None:
    latest = {period_of(moment): moment for moment in sorted(post_times)}
    is_later = or_(periods.c.expired_until.is_(None), periods.c.expired_until < bindparam("until"))
    statement = update(periods).where(periods.c.start == bindparam("period"), is_later)
    changes = [{"period": start, "until": moment + 1} for start, moment in latest.items()]
    connection.execute(statement.values(expired_until=bindparam("until")), changes)


def resolution(database: Database, since: int, until: int) -> int:
    """The width of the widest bucket in this range."""
    return database.scalar(_RESOLUTION, first=period_of(since), until=until) or MINUTE


def bucket_widths(database: Database, since: int, until: int) -> dict[int, int]:
    """By start, for the periods of this range whose minutes have been merged."""
    query = select(periods).where(periods.c.start >= since, periods.c.start < until, periods.c.resolution > MINUTE)
    return {row.start: row.resolution for row in database.rows(query)}


def expired_until(database: Database, since: int | None, until: int | None) -> int | None:
    """If posts of this range have expired, a time just past the latest of them."""
    since = since or 0
    found = database.scalar(
        _EXPIRED_UNTIL, after=since - _WIDEST_BUCKET, until=_END_OF_TIME if until is None else until
    )
    return found if found and found > since else None


def with_arrivals(database: Database, since: int) -> tuple[int, int] | None:
    """The range of post time into which posts have come since this moment."""
    # `+ 0` stops the planner from walking the whole key in search of the first match.
    start = periods.c.start + 0
    first, last = database.rows(select(func.min(start), func.max(start)).where(periods.c.arrived_at >= since))[0]
    return None if first is None else (first, last + PERIOD)
