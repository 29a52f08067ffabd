"""Deleting posts, and with them whatever holds their words: reposts, labels and topic terms."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, select

from moodwire.posts.times import now
from moodwire_services.store import counters, ledger
from moodwire_services.store.bulk import among, insert_columns
from moodwire_services.store.changes import log_changes
from moodwire_services.store.copies import replace_originals
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database, upsert
from moodwire_services.store.feedback import withdraw_where
from moodwire_services.store.posts import counted_posts, replace_posts, retained_where
from moodwire_services.store.stored import (
    OPENING_CHARACTERS,
    Identity,
    StoredPost,
    author_digest,
    opening_digest,
    original_digest,
    quoted_text,
)
from moodwire_services.store.tables import erased_authors, erased_texts, labels, posts

_TEXTS_AT_ONCE = 2_000


def delete_posts(connection: Connection, ids: Collection[str], *, announced: bool) -> None:
    """An id that is not known yet is remembered, so that its post is dropped when it comes."""
    fresh = set(ids) - ledger.tombstoned(connection, ids).keys()
    found = counted_posts(connection, "id", fresh)
    unknown = fresh - {post.id for post in found}
    ledger.add_tombstones(connection, {post_id: Identity(0, None, None, 0, False) for post_id in unknown}, now())
    log_changes(connection, fresh, announced=announced)
    _erase(connection, found)
    _erase_reposts(connection, fresh, found)


def delete_author(connection: Connection, author: str, moment: int) -> int:
    """Deletes the author's posts that had arrived by this moment, and gives how many."""
    digest = author_digest(author)
    statement = upsert(connection, erased_authors).values(author=digest, erased_at=moment)
    is_later = erased_authors.c.erased_at < moment
    statement = statement.on_conflict_do_update(index_elements=["author"], set_={"erased_at": moment}, where=is_later)
    connection.execute(statement)

    def arrived_by_then(column: str) -> set[str]:
        return {post.id for post in counted_posts(connection, column, [digest]) if post.arrived_at <= moment}

    own = arrived_by_then("author") | arrived_by_then("author_id")
    delete_posts(connection, own | arrived_by_then("repost_of"), announced=False)
    return len(own)


def erasure_times(connection: Connection, authors: Collection[int]) -> dict[int, int]:
    if not authors:
        return {}
    rows = connection.execute(select(erased_authors).where(among(connection, erased_authors.c.author, authors)))
    return {row.author: row.erased_at for row in rows}


def texts_to_forget(database: Database) -> Sequence[AnyRow]:
    return database.rows(select(erased_texts).order_by(erased_texts.c.seq).limit(_TEXTS_AT_ONCE))


def mark_forgotten(connection: Connection, last_seq: int) -> None:
    connection.execute(delete(erased_texts).where(erased_texts.c.seq <= last_seq))


def _erase(connection: Connection, found: Sequence[StoredPost]) -> None:
    if not found:
        return
    replace_posts(connection, found, [], is_arrival=False)
    ledger.add_tombstones(connection, {post.id: post.identity for post in found}, now())
    replace_originals(connection, [post.id for post in found])

    digests = {digest for post in found for digest in (post.identity.digest, post.identity.first_digest) if digest}
    withdraw_where(connection, among(connection, labels.c.post_id, [post.id for post in found]))
    withdraw_where(connection, among(connection, labels.c.digest, digests), labels.c.post_id.is_(None))

    retained = [post for post in found if not post.has_expired]
    columns = {
        "seq": counters.take(connection, Counter.ERASED_TEXTS, len(retained)),
        "text": [post.result["text"] for post in retained],
        "arrived_at": [post.arrived_at for post in retained],
    }
    insert_columns(connection, erased_texts, columns)


def _erase_reposts(connection: Connection, ids: Iterable[str], originals: Sequence[StoredPost]) -> None:
    digests = [original_digest(post_id) for post_id in ids if not post_id.startswith("@")]
    reposts = counted_posts(connection, "repost_of", digests) + _retweets_of(connection, originals)
    if reposts:
        delete_posts(connection, {post.id for post in reposts}, announced=False)


def _retweets_of(connection: Connection, originals: Sequence[StoredPost]) -> list[StoredPost]:
    """The posts that repeat any of these in the form `RT @name: text`."""
    by_opening = defaultdict(list)
    for original in originals:
        if not original.has_expired and (opening := opening_digest(original.result["text"])):
            by_opening[opening].append(original)
    if not by_opening:
        return []
    return [
        post
        for post in retained_where(connection, among(connection, posts.c.quoted, by_opening))
        if any(_repeats(post, original) for original in by_opening[opening_digest(quoted_text(post.result)) or 0])
    ]


def _repeats(retweet: StoredPost, original: StoredPost) -> bool:
    text, quoted = original.result["text"], quoted_text(retweet.result) or ""
    before_the_cut = quoted.removesuffix("…").removesuffix("...").rstrip()
    has_its_words = quoted == text or (before_the_cut != quoted and text.startswith(before_the_cut))
    if original.author is None:  # many people write a short text, so the words alone do not tell
        return has_its_words and len(text) >= OPENING_CHARACTERS
    return has_its_words and retweet.repost_of == original.author
