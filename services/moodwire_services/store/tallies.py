"""Counting posts: from the rollups, or from the posts themselves when words are searched for."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import orjson
from sqlalchemy import BigInteger, Select, cast, func, literal, literal_column, null, select

from moodwire_services.store.bulk import in_one_cell
from moodwire_services.store.database import Database
from moodwire_services.store.rollups import RollupChanges
from moodwire_services.store.selection import Selection, searched
from moodwire_services.store.tables import ALL_TOPIC_IDS, ALL_TOPICS, rollups

Grouping = Literal["topic", "topic_id"] | None


class Tally(NamedTuple):
    group: Any  # a topic's spelling, a topic id, or None
    start: int
    label: int
    posts: int
    score_sum: int


def extent(database: Database) -> tuple[int, int] | None:
    """The first and last minute that has a post."""
    total = select(rollups.c.bucket).where(rollups.c.topic == ALL_TOPICS, rollups.c.topic_id == ALL_TOPIC_IDS).limit(1)
    ends = [total.order_by(order).scalar_subquery() for order in (rollups.c.bucket, rollups.c.bucket.desc())]
    first, last = database.rows(select(*ends))[0]
    return None if first is None else (first, last)


def tally(database: Database, selection: Selection, interval: int | None, group_by: Grouping = None) -> list[Tally]:
    """By label, group and `interval` of time; with no interval, over the whole range."""
    if selection.words:
        rows = _from_posts(database, selection, interval, group_by)
    else:
        rows = orjson.loads(
            database.rows(_from_rollups(selection, interval, group_by, database.is_sqlite))[0][0] or "[]"
        )
    spellings: dict[str, str] = {}
    return [
        Tally(spellings.setdefault(group, spelling) if group_by == "topic" else group, *rest)
        for group, spelling, *rest in rows
    ]


@lru_cache(maxsize=256)  # a dashboard asks the same for a whole minute, and building costs more than running
def _from_rollups(selection: Selection, interval: int | None, group_by: Grouping, is_sqlite: bool) -> Select[Any]:
    c = rollups.c
    start = c.bucket - c.bucket % literal_column(str(interval)) if interval else None
    keys = [key for key in (c[group_by] if group_by else None, start, c.label) if key is not None]
    query = select(
        c[group_by] if group_by else null(),
        func.min(c.spelling) if group_by == "topic" else literal(""),
        literal(0) if start is None else start,
        c.label,
        *(cast(func.sum(column), BigInteger) for column in (c.posts, c.score_sum)),
    )
    query = query.where(*selection.conditions(c.bucket, c.label, rollups)).group_by(*keys)
    if selection.topic or group_by != "topic":
        query = query.where(c.topic == (selection.topic or ALL_TOPICS))
    else:
        query = query.where(c.topic != ALL_TOPICS)
    if selection.topic_ids is None:
        query = query.where(c.topic_id != ALL_TOPIC_IDS if group_by == "topic_id" else c.topic_id == ALL_TOPIC_IDS)
    return in_one_cell(query, is_sqlite)


def _from_posts(database: Database, selection: Selection, interval: int | None, group_by: Grouping) -> Iterable[Any]:
    changes = RollupChanges()
    for post in searched(database, selection):
        changes.count(post.result, post.created_at, 1)
    every_topic = group_by == "topic" and not selection.topic
    sums: dict[tuple[Any, ...], list[int]] = defaultdict(lambda: [0, 0])
    for topic, topic_id, bucket, label, _, spelling, posts, score_sum in changes.rows():
        wanted = topic != ALL_TOPICS if every_topic else topic == (selection.topic or ALL_TOPICS)
        if wanted and (topic_id != ALL_TOPIC_IDS) == (group_by == "topic_id"):
            group = {"topic": topic, "topic_id": topic_id, None: None}[group_by]
            total = sums[group, spelling, bucket - bucket % interval if interval else 0, label]
            total[0] += posts
            total[1] += score_sum
    return [(*key, *total) for key, total in sums.items()]
