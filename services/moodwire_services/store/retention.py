"""Keeping the store bounded. Age counts from arrival, so a replayed archive is not dropped for being old."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, func, select, update

from moodwire_services.store import counters, ledger, periods, tables
from moodwire_services.store.bulk import among
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.periods import PERIOD
from moodwire_services.store.posts import remove_rows, retained_where
from moodwire_services.store.rollups import RollupChanges
from moodwire_services.store.tables import posts, rollups, topics

_ROWS_A_TRANSACTION = 3_000  # few, because the stream waits for the same lock


@dataclass(frozen=True)
class Retention:
    post_age: int
    post_count: int
    history_age: int


def expire_posts(database: Database, retention: Retention, moment: int) -> bool:
    """Moves some of the posts that are due to the ledger, leaving their counts. True while more are due."""
    too_old = select(posts.c.seq).where(posts.c.arrived_at < moment - retention.post_age).limit(_ROWS_A_TRANSACTION)
    if database.counter(Counter.RETAINED) <= retention.post_count and not database.rows(too_old):
        return False
    with database.writing() as connection:
        seqs = connection.scalars(too_old).all()
        if not seqs:
            excess = max(counters.read(connection, Counter.RETAINED) - retention.post_count, 0)
            oldest = select(posts.c.seq).order_by(posts.c.seq).limit(min(excess, _ROWS_A_TRANSACTION))
            seqs = connection.scalars(oldest).all()
        if due := retained_where(connection, among(connection, posts.c.seq, seqs)):
            remove_rows(connection, seqs)
            ledger.add_expired(connection, due)
            periods.note_expired(connection, [post.identity.created_at for post in due])
    return True


def expire_history(database: Database, retention: Retention, moment: int) -> bool:
    """Merges a period's minutes once its posts are gone, and later drops it. True while more are due."""
    posts_gone = moment - retention.post_age
    forgotten = moment - max(retention.history_age, retention.post_age)
    starts, unmerged_at, touched_at = tables.periods.c.start, tables.periods.c.unmerged_at, tables.periods.c.touched_at
    has_posts = exists().where(posts.c.created_at >= starts, posts.c.created_at < starts + PERIOD)
    with database.writing() as connection:
        rows_done = 0
        for start in connection.scalars(select(starts).where(touched_at < forgotten, ~has_posts).limit(500)).all():
            rows_done += _forget_period(connection, start)
            if rows_done >= _ROWS_A_TRANSACTION:
                return True
        for start in connection.scalars(select(starts).where(unmerged_at < posts_gone, ~has_posts).limit(500)).all():
            rows_done += _merge_period(connection, start)
            if rows_done >= _ROWS_A_TRANSACTION:
                return True
        _forget_the_rest(connection, posts_gone, forgotten)
    return rows_done > 0


def _merge_period(connection: Connection, start: int) -> int:
    within = (rollups.c.bucket >= start) & (rollups.c.bucket < start + PERIOD)
    rows = connection.execute(delete(rollups).where(within).returning(rollups)).all()
    merged = RollupChanges()
    for row in rows:
        merged.move(row, start)
    merged.write(connection)
    this_period = update(tables.periods).where(tables.periods.c.start == start)
    connection.execute(this_period.values(unmerged_at=None))
    connection.execute(this_period.where(tables.periods.c.resolution < PERIOD).values(resolution=PERIOD))
    return 1 + len(rows)


def _forget_period(connection: Connection, start: int) -> int:
    """Counts and ledger go together, so that an id is known for exactly as long as it counts."""
    rows = 0
    for time in (rollups.c.bucket, tables.ledger.c.created_at, tables.periods.c.start):
        rows += connection.execute(delete(time.table).where(time >= start, time < start + PERIOD)).rowcount
    return rows


def _forget_the_rest(connection: Connection, posts_gone: int, forgotten: int) -> None:
    for time, before in (
        (tables.changes.c.changed_at, posts_gone),
        (tables.draws.c.drawn_at, posts_gone),
        (tables.tombstones.c.deleted_at, forgotten),
        (tables.erased_authors.c.erased_at, forgotten),
        (tables.alerts.c.raised_at, forgotten),
    ):
        connection.execute(delete(time.table).where(time < before))
    connection.execute(delete(tables.drawn_posts).where(tables.drawn_posts.c.draw.not_in(select(tables.draws.c.id))))

    first_period = select(func.min(tables.periods.c.start)).scalar_subquery()
    changes = tables.model_changes
    connection.execute(delete(changes).where(changes.c.current.is_(None), changes.c.at < first_period))

    has_faded = ~topics.c.live & topics.c.merged_into.is_(None)
    connection.execute(delete(topics).where(has_faded, topics.c.updated_at < forgotten))
    connection.execute(delete(topics).where(topics.c.merged_into.not_in(select(topics.c.id))))
