"""The log of changes to stored posts, by which `scored` follows the store."""

from collections.abc import Collection, Sequence

import orjson
from sqlalchemy import Connection, select, update

from moodwire.posts.result import Deleted
from moodwire.posts.times import now
from moodwire_services.store import counters, ledger
from moodwire_services.store.bulk import among, insert_columns
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.tables import changes, posts

_ANNOUNCED_AT_ONCE = 1_000


def deletion_record(post_id: str) -> bytes:
    record: Deleted = {"id": post_id, "deleted": True}
    return orjson.dumps(record)


def log_changes(connection: Connection, post_ids: Collection[str], *, announced: bool = False) -> None:
    """`announced` is for a change that its maker puts on `scored` itself."""
    count = len(post_ids)
    columns = {
        "seq": counters.take(connection, Counter.CHANGES, count),
        "post_id": post_ids,
        "changed_at": [now()] * count,
        "unannounced": [None if announced else True] * count,
    }
    insert_columns(connection, changes, columns)


def changed_after(database: Database, seq: int) -> set[str]:
    return {row.post_id for row in database.rows(select(changes.c.post_id).where(changes.c.seq > seq))}


def unannounced(database: Database) -> Sequence[AnyRow]:
    return database.rows(select(changes).where(changes.c.unannounced.is_not(None)).limit(_ANNOUNCED_AT_ONCE))


def mark_announced(database: Database, seqs: Sequence[int]) -> None:
    with database.writing() as connection:
        connection.execute(update(changes).where(among(connection, changes.c.seq, seqs)).values(unannounced=None))


def present_records(database: Database, post_ids: Collection[str]) -> dict[str, bytes]:
    """What `scored` should say of each. It says nothing of a post that has expired."""
    with database.reading() as connection:
        rows = connection.execute(select(posts.c.id, posts.c.document).where(among(connection, posts.c.id, post_ids)))
        records = {row.id: row.document.encode() for row in rows}
        return records | {post_id: deletion_record(post_id) for post_id in ledger.tombstoned(connection, post_ids)}
