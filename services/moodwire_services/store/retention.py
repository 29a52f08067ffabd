"""Keeping the store bounded. Age counts from arrival, so a replayed archive is not dropped for being old."""

from dataclasses import dataclass

from sqlalchemy import delete, select, tuple_

from moodwire.posts.times import HOUR
from moodwire_services.store.database import Database
from moodwire_services.store.posts import remove_rows
from moodwire_services.store.rollups import RollupChanges
from moodwire_services.store.tables import alerts, posts, rollups, tombstones, topics

_ROWS_A_TRANSACTION = 3_000  # short, because the stream waits for the same lock


@dataclass(frozen=True)
class Retention:
    post_age: int
    post_count: int
    rollup_age: int


def expire_posts(database: Database, retention: Retention, moment: int) -> bool:
    """Drops some of the posts that are due, leaving their counts. True while more are due."""
    too_many = posts.c.seq <= database.counter("posts") - retention.post_count
    more = False
    for due in (too_many, posts.c.arrived_at < moment - retention.post_age):
        if seqs := [row.seq for row in database.rows(select(posts.c.seq).where(due).limit(_ROWS_A_TRANSACTION))]:
            with database.writing() as connection:
                remove_rows(connection, seqs)
            more |= len(seqs) == _ROWS_A_TRANSACTION
    return more


def expire_history(database: Database, retention: Retention, moment: int) -> bool:
    """Merges minutes into hours once their posts are gone, then drops them. True while more are due."""
    gone, forgotten = moment - retention.post_age, moment - max(retention.rollup_age, retention.post_age)
    key = tuple_(*rollups.primary_key.columns)
    minutes = (rollups.c.touched_at < gone) & (rollups.c.bucket % HOUR != 0)
    due = select(*rollups.primary_key.columns).where(minutes).limit(_ROWS_A_TRANSACTION)
    with database.writing() as connection:
        hours = RollupChanges()
        rows = connection.execute(delete(rollups).where(key.in_(due)).returning(rollups)).all()
        for row in rows:
            hour = (row.topic, row.topic_id, row.bucket - row.bucket % HOUR, row.label, row.repost)
            hours.add(hour, row.spelling, row.posts, row.score_sum)
        hours.write(connection, touched_at=gone)
        connection.execute(delete(rollups).where(rollups.c.touched_at < forgotten))
        connection.execute(delete(tombstones).where(tombstones.c.arrived_at < gone))
        connection.execute(delete(alerts).where(alerts.c.raised_at < forgotten))
        connection.execute(
            delete(topics).where(~topics.c.live, topics.c.merged_into.is_(None), topics.c.updated_at < forgotten)
        )
        connection.execute(delete(topics).where(topics.c.merged_into.not_in(select(topics.c.id))))
    return len(rows) == _ROWS_A_TRANSACTION
