"""The rows of posts, retained or expired, and their counts with them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select

from moodwire_services.store import counters, ledger, rollups, search_index, tables
from moodwire_services.store.bulk import among, insert_columns
from moodwire_services.store.counters import Counter
from moodwire_services.store.dimensions import POST_DIMENSIONS, VERDICT_DIMENSIONS
from moodwire_services.store.stored import StoredPost, digest_of, opening_digest, quoted_text, target_verdicts
from moodwire_services.store.tables import posts, targets


def retained_where(connection: Connection, *conditions: Any) -> list[StoredPost]:
    return [StoredPost.of_row(row) for row in connection.execute(select(posts).where(*conditions))]


def counted_posts(connection: Connection, column: str, values: Collection[str | int]) -> list[StoredPost]:
    """Every post that counts, retained or expired, and has one of these values."""
    if not values:
        return []
    retained = retained_where(connection, among(connection, posts.c[column], values))
    return retained + ledger.expired_where(connection, among(connection, tables.ledger.c[column], values))


def replace_posts(
    connection: Connection, old: Sequence[StoredPost], new: Sequence[StoredPost], *, is_arrival: bool
) -> None:
    """A new post with no sequence number is given the next, unless it has expired."""
    retained = [post for post in new if not post.has_expired]
    staying = {post.seq for post in retained}
    leaving = [post.seq for post in old if not post.has_expired]
    remove_rows(connection, leaving, keep_indexed=staying)
    if expired_ids := [post.id for post in old if post.has_expired]:
        connection.execute(delete(tables.ledger).where(among(connection, tables.ledger.c.id, expired_ids)))

    unnumbered = [post for post in retained if not post.seq]
    for post, seq in zip(unnumbered, counters.take(connection, Counter.POSTS, len(unnumbered)), strict=True):
        post.seq = seq
    _insert_rows(connection, retained)
    ledger.add_expired(connection, [post for post in new if post.has_expired])
    rollups.recount(connection, old, new, is_arrival=is_arrival)


def remove_rows(connection: Connection, seqs: Sequence[int], keep_indexed: Collection[int] = ()) -> None:
    """Leaves the counts as they are."""
    if not seqs:
        return
    search_index.remove(connection, [seq for seq in seqs if seq not in keep_indexed])
    for table in (posts, targets):
        connection.execute(delete(table).where(among(connection, table.c.seq, seqs)))
    counters.add(connection, Counter.RETAINED, -len(seqs))


def _insert_rows(connection: Connection, new: Sequence[StoredPost]) -> None:
    if not new:
        return
    results = [post.result for post in new]
    columns: dict[str, Iterable[Any]] = {
        "seq": [post.seq for post in new],
        "id": [post.id for post in new],
        **ledger.identity_columns([post.identity for post in new]),
        "arrived_at": [post.arrived_at for post in new],
        **{one.column: map(one.value, results) for one in VERDICT_DIMENSIONS},
        **{one.column: map(one.value, new) for one in POST_DIMENSIONS},
        "score": rollups.whole_scores(results),
        "topic_id": [result["topic_id"] for result in results],
        "author_id": [post.author_id for post in new],
        "repost_of": [post.repost_of for post in new],
        "quoted": [post.repost_of and opening_digest(quoted_text(post.result)) for post in new],
        "copy_of": [digest_of(result["copy_of"]) if "copy_of" in result else None for result in results],
        "asked_topic": [post.asked_topic for post in new],
        "declared_lang": [post.declared_lang for post in new],
        "words": [post.words for post in new],
        "document": [post.document.decode() for post in new],
    }
    insert_columns(connection, posts, columns)
    _insert_targets(connection, [post for post in new if post.result["topic"] or post.result["targets"]])
    counters.add(connection, Counter.RETAINED, len(new))


def _insert_targets(connection: Connection, new: Sequence[StoredPost]) -> None:
    found = [(post, key, verdict) for post in new for key, verdict in target_verdicts(post.result).items()]
    verdicts = [verdict for _, _, verdict in found]
    columns: dict[str, Iterable[Any]] = {
        "seq": [post.seq for post, _, _ in found],
        "topic": [key for _, key, _ in found],
        "spelling": [verdict["topic"] for verdict in verdicts],
        "created_at": [post.identity.created_at for post, _, _ in found],
        **{one.column: map(one.value, verdicts) for one in VERDICT_DIMENSIONS},
        "score": rollups.whole_scores(verdicts),
    }
    insert_columns(connection, targets, columns)
