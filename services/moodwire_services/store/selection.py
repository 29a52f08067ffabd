"""Finding stored posts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, or_, select, tuple_

from moodwire.errors import InvalidInput
from moodwire.text.search import any_word
from moodwire_services.store.database import Database
from moodwire_services.store.posts import StoredPost
from moodwire_services.store.tables import posts, targets

SEARCHED_POSTS = 100_000  # how many of the newest posts `words` looks through
_PAGE = 2_000
_POSTS_A_SEARCH = 5_000


@dataclass(frozen=True)
class Selection:
    """Which posts a query is about. With a topic, `label` is the label towards that topic."""

    since: int | None = None
    until: int | None = None
    topic: str | None = None  # case-folded
    topic_ids: tuple[int, ...] | None = None
    label: int | None = None
    repost: bool | None = None
    words: tuple[str, ...] = ()  # any one of them

    def conditions(self, time: Any, label: Any, table: Any) -> Iterator[ColumnElement[bool]]:
        if self.since is not None:
            yield time >= self.since
        if self.until is not None:
            yield time < self.until
        if self.label is not None:
            yield label == self.label
        if self.repost is not None:
            yield table.c.repost == int(self.repost)
        if self.topic_ids is not None:
            yield table.c.topic_id.in_(self.topic_ids)


def get_post(database: Database, post_id: str) -> StoredPost | None:
    return next(map(StoredPost.of_row, database.rows(select(posts).where(posts.c.id == post_id))), None)


def text_and_topic(database: Database, post_id: str) -> tuple[str, str | None] | None:
    post = get_post(database, post_id)
    return (post.result["text"], post.result["topic"]) if post else None


def cursor_of(post: StoredPost) -> str:
    return f"{post.created_at}.{post.seq}"


def newest_first(
    database: Database, selection: Selection, limit: int | None = None, cursor: str | None = None
) -> Iterator[StoredPost]:
    """By post time, a page of the database at a time."""
    if cursor is not None and not re.fullmatch(r"[0-9]{1,18}\.[0-9]{1,18}", cursor):
        raise InvalidInput("cursor must be the `next` of an earlier page")
    timed = targets if selection.topic else posts
    time = _time(timed, selection)
    query = _query(database, selection).order_by(time.desc(), timed.c.seq.desc())
    if selection.words:
        query = query.where(posts.c.seq > database.counter("posts") - SEARCHED_POSTS)
    page = _PAGE if selection.words or limit is None else min(limit, _PAGE)

    def pages(cursor: str | None) -> Iterator[StoredPost]:
        while True:
            paged = query
            if cursor:
                paged = query.where(tuple_(time, timed.c.seq) < tuple(map(int, cursor.split("."))))
            found = list(map(StoredPost.of_row, database.rows(paged.limit(page))))
            yield from _with_words(found, selection)
            if len(found) < page:
                return
            cursor = cursor_of(found[-1])

    return islice(pages(cursor), limit)


def stored_between(database: Database, after: int, last: int, selection: Selection | None = None) -> list[StoredPost]:
    """In the order of storing: the posts whose sequence numbers are past `after` and up to `last`."""
    selection = selection or Selection()
    query = _query(database, selection).where(posts.c.seq > after, posts.c.seq <= last).order_by(posts.c.seq)
    return _with_words(list(map(StoredPost.of_row, database.rows(query))), selection)


def searched(database: Database, selection: Selection) -> Iterator[StoredPost]:
    """Every post that has the selection's words, in the order of storing."""
    newest = database.counter("posts")
    for after in range(max(newest - SEARCHED_POSTS, 0), newest, _POSTS_A_SEARCH):
        yield from stored_between(database, after, after + _POSTS_A_SEARCH, selection)


def oldest_seq_after(database: Database, seq: int) -> int | None:
    rows = database.rows(select(posts.c.seq).where(posts.c.seq > seq).order_by(posts.c.seq).limit(1))
    return rows[0].seq if rows else None


def _query(database: Database, selection: Selection) -> Select[Any]:
    query, source = select(posts), posts
    if selection.topic:
        query, source = (
            query.join(targets, targets.c.seq == posts.c.seq).where(targets.c.topic == selection.topic),
            targets,
        )
    query = query.where(*selection.conditions(_time(source, selection), source.c.label, posts))
    # A first sieve. SQLite's LIKE ignores case, but only in ASCII, and JSON escapes some characters.
    if selection.words and all(re.fullmatch(r"[\w#@$'. -]+", word, re.ASCII) for word in selection.words):
        has = posts.c.document.contains if database.is_sqlite else posts.c.document.icontains
        query = query.where(or_(*(has(word, autoescape=True) for word in selection.words)))
    return query


def _time(table: Table, selection: Selection) -> ColumnElement[Any]:
    """Adding nothing keeps a search for words off the index of time, which would lead it through every post."""
    return table.c.created_at + 0 if selection.words else table.c.created_at


def _with_words(found: list[StoredPost], selection: Selection) -> list[StoredPost]:
    if not selection.words:
        return found
    pattern = any_word(selection.words)
    return [post for post in found if pattern.search(post.result["text"])]
