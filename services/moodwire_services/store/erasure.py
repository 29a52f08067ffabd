"""Deleting posts, and with them whatever holds their words: reposts, labels and topic terms."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, select

from moodwire.posts.times import now
from moodwire.text.search import AllOf, Query
from moodwire_services.store import counters, ledger, search_index
from moodwire_services.store.bulk import among, insert_columns, is_sqlite
from moodwire_services.store.changes import log_changes
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database, upsert
from moodwire_services.store.feedback import withdraw_where
from moodwire_services.store.posts import counted_posts, replace_posts, retained_where
from moodwire_services.store.stored import Identity, StoredPost, StoredResult, author_digest, original_digest
from moodwire_services.store.tables import erased_authors, erased_texts, labels, posts

_OPENING_WORDS = 6  # with fewer, a text is too common for a repost to be traced to it by its words alone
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
    reposts = counted_posts(connection, "repost_of", [original_digest(post_id) for post_id in ids if post_id[0] != "@"])
    for original in originals:
        if not original.has_expired and original.repost_of is None:
            reposts += _retweets_of(connection, original)
    if reposts:
        delete_posts(connection, {post.id for post in reposts}, announced=False)


def _retweets_of(connection: Connection, original: StoredPost) -> list[StoredPost]:
    """The posts that repeat this one in the form `RT @name: text`, which has no id."""
    opening = original.words.split()[:_OPENING_WORDS]
    if original.author is not None:
        possible = retained_where(connection, posts.c.repost_of == original.author)
    elif len(opening) == _OPENING_WORDS:
        query = Query((AllOf((f" {' '.join(opening)} ",)),))
        has_opening = posts.c.seq.in_(search_index.candidates(query, is_sqlite(connection)))
        possible = retained_where(connection, has_opening, posts.c.repost == 1, search_index.matches(query))
    else:
        return []
    return [post for post in possible if _repeats(post.result, original.result["text"])]


def _repeats(repost: StoredResult, text: str) -> bool:
    quoted = repost["text"].partition(": ")[2]
    before_the_cut = quoted.removesuffix("…").removesuffix("...").rstrip()
    is_cut_short = bool(before_the_cut) and before_the_cut != quoted and text.startswith(before_the_cut)
    return repost.get("repost_of", "").startswith("@") and (quoted == text or is_cut_short)
