"""Counting posts: from the rollups where they can tell, and else from the posts, by the same query."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, Select, cast, func, literal, literal_column, select

from moodwire_services.store.bulk import in_one_cell
from moodwire_services.store.database import Database
from moodwire_services.store.selection import Selection, Source, from_posts
from moodwire_services.store.tables import ALL_TARGETS, ALL_TOPIC_IDS, rollups

_TOTALS = select(rollups.c.bucket).where(rollups.c.topic == ALL_TARGETS, rollups.c.topic_id == ALL_TOPIC_IDS).limit(1)
_EXTENT = select(
    _TOTALS.order_by(rollups.c.bucket).scalar_subquery(), _TOTALS.order_by(rollups.c.bucket.desc()).scalar_subquery()
)


class Grid(NamedTuple):
    """Equal steps of time, one of which starts at `phase`."""

    step: int
    phase: int = 0


class Tally(NamedTuple):
    start: int  # of its step; 0 with no grid
    label: int
    posts: int
    score_sum: int
    group: tuple[Any, ...]  # the values of the columns that it was counted by; a target by its spelling


def extent(database: Database) -> tuple[int, int] | None:
    """The first and last bucket that has a post."""
    first, last = database.rows(_EXTENT)[0]
    return None if first is None else (first, last)


def tally(database: Database, selection: Selection, grid: Grid | None = None, by: tuple[str, ...] = ()) -> list[Tally]:
    """By label, by step of time, and by these columns: `topic`, `topic_id` or a dimension's."""
    rows = orjson.loads(database.scalar(_query(selection, grid, by, database.is_sqlite)) or "[]")
    spellings: dict[str, str] = {}
    tallies = []
    for start, label, posts, score_sum, spelling, *group in rows:
        if spelling:
            place = by.index("topic")
            group[place] = spellings.setdefault(group[place], spelling)
        tallies.append(Tally(start, label, posts, score_sum, tuple(group)))
    return tallies


def volume(tallies: Iterable[Tally]) -> int:
    return sum(one.posts for one in tallies)


@lru_cache(maxsize=256)  # a dashboard asks the same for a whole minute, and building costs more than running
def _query(selection: Selection, grid: Grid | None, by: tuple[str, ...], for_sqlite: bool) -> Select[Any]:
    if selection.needs_posts:
        source = from_posts(selection, for_sqlite, by_target="topic" in by)
        if "topic_id" in by:
            source.conditions.append(source.columns["topic_id"].is_not(None))
    else:
        source = _from_rollups(selection, by)
    columns = source.columns
    groups = [columns[name] for name in by]
    keys = [columns["label"], *groups]
    start = literal(0)
    if grid:
        # Written into the SQL, since PostgreSQL would not see two bound copies as the same expression.
        step = literal_column(str(grid.step), BigInteger)
        shift = literal_column(str(-grid.phase % grid.step), BigInteger)
        start = columns["bucket"] - (columns["bucket"] + shift) % step
        keys.append(start)
    query = select(
        start,
        columns["label"],
        cast(func.sum(columns["posts"]), BigInteger),
        cast(func.sum(columns["score_sum"]), BigInteger),
        func.min(columns["spelling"]) if "topic" in by else literal(""),
        *groups,
    )
    return in_one_cell(query.select_from(source.table).where(*source.conditions).group_by(*keys), for_sqlite)


def _from_rollups(selection: Selection, by: tuple[str, ...]) -> Source:
    """Each post is in the rollups several times over. This picks the rows that have it once for each group."""
    columns = dict(rollups.c.items())
    conditions = list(selection.conditions(columns))
    if "topic" in by and not selection.topic:
        conditions.append(rollups.c.topic != ALL_TARGETS)
    else:
        conditions.append(rollups.c.topic == (selection.topic or ALL_TARGETS))
    if selection.topic_ids is None:
        is_total = rollups.c.topic_id == ALL_TOPIC_IDS
        conditions.append(~is_total if "topic_id" in by else is_total)
    return Source(rollups, columns, conditions)
