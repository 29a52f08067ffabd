"""Telling what a post is to the store: new, an edit, known already, or at odds with a known one."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import Connection

from moodwire.posts.post import Event, Post
from moodwire.posts.times import DAY
from moodwire_services.store import ledger
from moodwire_services.store.database import Database
from moodwire_services.store.posts import counted_posts
from moodwire_services.store.stored import Identity, StoredPost, digest_of

CONFLICT = "another text is stored under this id and version; give it its own id, or a later edited_at"
_SHORTEST_PLATFORM_ID = 15  # a shorter one may well be a row number


class Fate(Enum):
    NEW = auto()
    EDIT = auto()
    KNOWN = auto()  # a resend, an outdated version, or a post that was deleted
    CONFLICT = auto()
    DELETION = auto()


class Receipt(NamedTuple):
    id: str | None  # under which the post is kept
    fate: Fate


def look_up(connection: Connection, ids: set[str]) -> tuple[dict[str, Identity], dict[str, StoredPost]]:
    """What is known of these ids, and the posts among them that count."""
    counted = {post.id: post for post in counted_posts(connection, "id", ids)}
    known = {post_id: post.identity for post_id, post in counted.items()}
    return known | ledger.tombstoned(connection, ids), counted


def ids_of(events: Sequence[Event]) -> set[str]:
    """Every id whose past bears on these events."""
    ids = {getattr(event, "id", None) for event in events}
    for event in events:
        if isinstance(event, Post) and (event.fallback_id or event.repost_of):
            ids.update((event.fallback_id, event.repost_of))
    return {one for one in ids if one}


def judge(post: Post, digest: int, known: Mapping[str, Identity]) -> Receipt:
    post_id = str(post.id)
    earlier = known.get(post_id)
    if earlier and post.fallback_id and _is_another_post(post, digest, earlier):
        post_id = post.fallback_id
        earlier = known.get(post_id)
    if earlier is None:
        return Receipt(post_id, Fate.NEW)
    if earlier.deleted:
        is_at_odds = _has_another_text(post, digest, earlier)
        return Receipt(post_id, Fate.CONFLICT if is_at_odds else Fate.KNOWN)
    if post.version > earlier.version:
        return Receipt(post_id, Fate.EDIT)
    return Receipt(post_id, Fate.CONFLICT if _has_another_text(post, digest, earlier) else Fate.KNOWN)


def foresee(database: Database, events: Sequence[Event]) -> list[Receipt]:
    """What would come of these events if they were stored now."""
    with database.reading() as connection:
        known, _ = look_up(connection, ids_of(events))
    receipts = []
    for event in events:
        if not isinstance(event, Post):
            receipts.append(Receipt(getattr(event, "id", None), Fate.DELETION))
            continue
        digest = digest_of(event.text)
        receipt = judge(event, digest, known)
        if receipt.fate in (Fate.NEW, Fate.EDIT):
            dated = event.created_at is not None
            known[str(receipt.id)] = Identity(event.version, digest, None, event.created_at or 0, dated)
        receipts.append(receipt)
    return receipts


def _has_another_text(post: Post, digest: int, earlier: Identity) -> bool:
    """Whether the text that is known for the post's version is not this one."""
    if post.version == earlier.version:
        return earlier.digest not in (None, digest)
    return post.version == 0 and earlier.first_digest not in (None, digest)


def _is_another_post(post: Post, digest: int, earlier: Identity) -> bool:
    """For a file's post. Two files may both number their rows from 1; a platform's id is the same post anywhere."""
    has_another_text = _has_another_text(post, digest, earlier)
    time_apart = abs(post.created_at - earlier.created_at) if post.created_at is not None and earlier.dated else None
    if len(str(post.id)) >= _SHORTEST_PLATFORM_ID:
        return has_another_text and time_apart != 0
    # A day allows for two exports of one post in different time zones.
    has_another_time = post.version <= earlier.version and time_apart is not None and time_apart > DAY
    return has_another_text or has_another_time
