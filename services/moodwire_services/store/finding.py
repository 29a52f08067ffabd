"""Finding stored posts."""

import random
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from sqlalchemy import func, select, tuple_

from moodwire.errors import InvalidInput
from moodwire.text.search import Query
from moodwire_services.store import search_index
from moodwire_services.store.bulk import among
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.posts import retained_where
from moodwire_services.store.selection import Selection, from_posts
from moodwire_services.store.stored import StoredPost
from moodwire_services.store.tables import posts

_PAGE = 2_000
_MOST_MATCHES_SORTED = 20_000  # a commoner word is found sooner by going back in time
_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9]{1,18})")
_SAMPLE_TRIES = 2  # for each post wanted, since some numbers are no longer in use


def get_posts(database: Database, post_ids: Collection[str]) -> dict[str, StoredPost]:
    with database.reading() as connection:
        return {post.id: post for post in retained_where(connection, among(connection, posts.c.id, post_ids))}


def get_post(database: Database, post_id: str) -> StoredPost | None:
    return get_posts(database, [post_id]).get(post_id)


def cursor_of(post: StoredPost) -> str:
    return f"{post.identity.created_at}.{post.seq}"


def newest_first(
    database: Database, selection: Selection, limit: int | None = None, cursor: str | None = None
) -> Iterator[StoredPost]:
    """By post time, a page of the database at a time."""
    if cursor is not None and not _CURSOR.fullmatch(cursor):
        raise InvalidInput("cursor must be the `next` of an earlier page")
    is_rare = selection.query is not None and _is_rare(database, selection.query)
    source = from_posts(selection, database.is_sqlite, indexed=is_rare)
    time, seq = source.columns["bucket"], source.columns["seq"]
    page_size = _PAGE if limit is None else min(limit, _PAGE)
    query = select(posts).select_from(source.table).where(*source.conditions).order_by(time.desc(), seq.desc())

    def pages(cursor: str | None) -> Iterator[StoredPost]:
        while True:
            paged = query.where(tuple_(time, seq) < tuple(map(int, cursor.split(".")))) if cursor else query
            found = [StoredPost.of_row(row) for row in database.rows(paged.limit(page_size))]
            yield from found
            if len(found) < page_size:
                return
            cursor = cursor_of(found[-1])

    return islice(pages(cursor), limit)


def stored_between(database: Database, after: int, last: int, selection: Selection | None = None) -> list[StoredPost]:
    """In the order of storing: the posts whose sequence numbers are past `after` and up to `last`."""
    source = from_posts(replace(selection or Selection(), after_seq=after), database.is_sqlite, indexed=False)
    query = select(posts).select_from(source.table).where(*source.conditions, posts.c.seq <= last)
    return [StoredPost.of_row(row) for row in database.rows(query.order_by(posts.c.seq))]


def oldest_seq_after(database: Database, seq: int) -> int | None:
    found: int | None = database.scalar(select(func.min(posts.c.seq)).where(posts.c.seq > seq))
    return found


def any_post_has(database: Database, query: Query) -> bool:
    source = from_posts(Selection(query=query), database.is_sqlite)
    return bool(database.rows(select(posts.c.seq).where(*source.conditions).limit(1)))


def stream_sample(database: Database, count: int, seed: int) -> list[StoredPost]:
    """Up to this many of the retained posts, at random."""
    numbers = range(oldest_seq_after(database, 0) or 1, database.counter(Counter.POSTS) + 1)
    drawn = random.Random(seed).sample(numbers, min(_SAMPLE_TRIES * count, len(numbers)))
    with database.reading() as connection:
        by_seq = {post.seq: post for post in retained_where(connection, among(connection, posts.c.seq, drawn))}
    return [by_seq[seq] for seq in drawn if seq in by_seq][:count]


def _is_rare(database: Database, query: Query) -> bool:
    candidates = search_index.candidates(query, database.is_sqlite)
    if candidates is None:
        return False
    some = candidates.limit(_MOST_MATCHES_SORTED).subquery()
    return bool(database.scalar(select(func.count()).select_from(some)) < _MOST_MATCHES_SORTED)
