"""Muted authors. Their posts are stored with a mark, by which queries, alerts and topics leave them out."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select

from moodwire.errors import InvalidInput
from moodwire.posts.batches import batched
from moodwire.posts.times import now
from moodwire_services.store.bulk import among
from moodwire_services.store.changes import log_changes
from moodwire_services.store.database import AnyRow, Database, upsert
from moodwire_services.store.posts import counted_posts, replace_posts
from moodwire_services.store.stored import StoredPost, author_digest
from moodwire_services.store.tables import ledger, muted_authors, posts

MAX_MUTED_AUTHORS = 10_000

_ANY = select(muted_authors.c.author).limit(1)


def muted(database: Database) -> Sequence[AnyRow]:
    return database.rows(select(muted_authors).order_by(muted_authors.c.muted_at.desc(), muted_authors.c.name))


def mute(database: Database, name: str) -> tuple[AnyRow, int]:
    """Gives the mute, and how many posts the author has that count."""
    author = author_digest(name)
    with database.writing() as connection:
        row = upsert(connection, muted_authors).values(author=author, name=name, muted_at=now())
        connection.execute(row.on_conflict_do_nothing())
        if connection.execute(select(func.count()).select_from(muted_authors)).scalar_one() > MAX_MUTED_AUTHORS:
            raise InvalidInput(f"there are already {MAX_MUTED_AUTHORS:,} muted authors, which is the limit")
        saved = connection.execute(select(muted_authors).where(muted_authors.c.author == author)).one()
        return saved, _mark_the_past(connection, author)


def unmute(database: Database, name: str) -> bool:
    author = author_digest(name)
    with database.writing() as connection:
        was_muted = connection.execute(delete(muted_authors).where(muted_authors.c.author == author)).rowcount > 0
        if was_muted:
            _mark_the_past(connection, author)
        return was_muted


def any_are_muted(connection: Connection) -> bool:
    return connection.scalar(_ANY) is not None


def with_mutes(connection: Connection, stored: Sequence[StoredPost]) -> list[StoredPost]:
    """The posts, marked if their `author` or `author_id` is muted. One that is right as it is comes back itself."""
    authors = {digest for post in stored for digest in (post.author, post.author_id) if digest}
    if not authors:
        return list(stored)
    query = select(muted_authors.c.author).where(among(connection, muted_authors.c.author, authors))
    silenced = set(connection.scalars(query))

    def marked(post: StoredPost) -> StoredPost:
        is_muted = post.author in silenced or post.author_id in silenced
        if is_muted == ("muted" in post.result):
            return post
        return post.with_result({**post.result, "muted": True}) if is_muted else post.without("muted")

    return list(map(marked, stored))


def _mark_the_past(connection: Connection, author: int) -> int:
    ids: list[str] = []
    for table in (posts, ledger):
        ids += connection.scalars(select(table.c.id).where((table.c.author == author) | (table.c.author_id == author)))
    for some in batched(ids):
        found = counted_posts(connection, "id", some)
        changed = [(old, new) for old, new in zip(found, with_mutes(connection, found), strict=True) if new is not old]
        replace_posts(connection, [old for old, _ in changed], [new for _, new in changed], is_arrival=False)
        log_changes(connection, [new.id for _, new in changed if not new.has_expired])
    return len(ids)
