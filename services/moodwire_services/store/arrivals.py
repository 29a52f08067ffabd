"""Storing a batch: each id counts once, whatever is resent, edited or deleted, and in any order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson
from sqlalchemy import Connection

from moodwire.posts.post import AuthorDeletion, Deletion, Event, Post
from moodwire.posts.result import Result
from moodwire.posts.times import MINUTE, format_time, now
from moodwire_services.store import counters, erasure, ledger, offsets
from moodwire_services.store.changes import deletion_record, log_changes
from moodwire_services.store.copies import CopyMarker, replace_originals, stays_an_original
from moodwire_services.store.corrections import with_corrections
from moodwire_services.store.counters import Counter
from moodwire_services.store.identity import Fate, Receipt, ids_of, judge, look_up
from moodwire_services.store.model_changes import note_models
from moodwire_services.store.mutes import any_are_muted, with_mutes
from moodwire_services.store.offsets import Position, Span
from moodwire_services.store.posts import replace_posts
from moodwire_services.store.stored import Identity, StoredPost, author_digest, digest_of, original_digest
from moodwire_services.store.watch import check_revision

_CLOCK_SKEW = 10 * MINUTE


@dataclass(slots=True)
class Arrival:
    event: Event
    arrived_at: int
    position: Position | None = None


@dataclass
class Stored:
    receipts: list[Receipt] = field(default_factory=list)  # for each arrival
    # By id, what belongs on `scored`. A resent post gets what is stored, so that the two never disagree.
    records: dict[str, bytes] = field(default_factory=dict)


def as_stored(post: Post, result: Result, words: str, base_model: str, arrived_at: int) -> StoredPost:
    """Takes the result over, and adds the post to it."""
    whole: Any = result
    whole["text"] = post.text
    created_at = post.created_at
    if created_at is not None and created_at > arrived_at + _CLOCK_SKEW:  # no post is from the future
        whole["stated_created_at"] = format_time(created_at)
        created_at = None
    digest = digest_of(post.text)
    identity = Identity(post.version, digest, None if post.version else digest, arrived_at, False)
    if created_at is not None:
        identity.created_at = created_at
        identity.dated = True
    whole["created_at"] = format_time(identity.created_at)

    author = author_id = repost_of = None
    if post.version:
        whole["edited_at"] = format_time(post.version)
    if post.author:
        whole["author"] = post.author
        author = author_digest(post.author)
    if post.author_id:
        whole["author_id"] = post.author_id
        author_id = author_digest(post.author_id)
    if post.repost_of:
        whole["repost_of"] = post.repost_of
        repost_of = original_digest(post.repost_of)
    document = orjson.dumps(whole)
    return StoredPost(
        str(post.id), identity, whole, document, base_model, author, author_id, repost_of,
        arrived_at, post.topic, post.lang, words,
    )  # fmt: skip


def store_arrivals(
    copies: CopyMarker,
    arrivals: Sequence[Arrival],
    offered: Sequence[StoredPost],
    watch_revision: int,
    spans: Iterable[Span] = (),
) -> Stored:
    """`offered` has each post of the arrivals as it would be stored, scored under this revision of the watch terms."""
    stored = Stored()
    with copies.writing() as connection:
        # 1. Results of outdated terms are refused, or filling in a new term could miss these posts.
        check_revision(connection, watch_revision)
        replayed = offsets.record_offsets(connection, spans)

        # 2. Posts and edits.
        intake = _Intake(connection, arrivals, offered)
        scored = iter(offered)
        for arrival in arrivals:
            event = arrival.event
            if isinstance(event, Post):
                is_replay = bool(replayed) and offsets.is_replay(replayed, arrival.position)
                stored.receipts.append(intake.add(event, next(scored), is_replay))
            else:
                stored.receipts.append(Receipt(getattr(event, "id", None), Fate.DELETION))
        stored.records = intake.write(copies)

        # 3. Deletions last, since they win in whichever order they come.
        if len(offered) < len(arrivals):
            stored.records |= _delete(connection, arrivals, stored.records.keys())
    return stored


def _delete(connection: Connection, arrivals: Sequence[Arrival], post_ids: Iterable[str]) -> dict[str, bytes]:
    """Gives a record for each id of the batch that is now deleted."""
    ids = {arrival.event.id for arrival in arrivals if isinstance(arrival.event, Deletion)}
    erasure.delete_posts(connection, ids, announced=True)
    for arrival in arrivals:
        if isinstance(arrival.event, AuthorDeletion):
            erasure.delete_author(connection, arrival.event.author, arrival.arrived_at)
    return {post_id: deletion_record(post_id) for post_id in ledger.tombstoned(connection, ids.union(post_ids))}


class _Intake:
    """The posts of one batch, as they are held against what is known."""

    def __init__(self, connection: Connection, arrivals: Sequence[Arrival], offered: Sequence[StoredPost]) -> None:
        self._connection = connection
        self._known, self._before = look_up(connection, ids_of([arrival.event for arrival in arrivals]))
        authors = {digest for post in offered for digest in (post.author, post.author_id, post.repost_of) if digest}
        self._erased_at = erasure.erasure_times(connection, authors)
        self._changed: dict[str, StoredPost] = {}
        self._dropped: dict[str, Identity] = {}
        self._answered: dict[str, StoredPost] = {}

    def add(self, post: Post, offered: StoredPost, is_replay: bool) -> Receipt:
        receipt = judge(post, offered.identity.digest or 0, self._known)
        if receipt.id != offered.id:
            offered = replace(offered, id=str(receipt.id)).with_result({**offered.result, "id": receipt.id})
        if receipt.fate is not Fate.CONFLICT:
            self._answered[offered.id] = offered

        if receipt.fate is Fate.NEW:
            if is_replay:  # it was stored before, and its count has been forgotten since
                return Receipt(receipt.id, Fate.KNOWN)
            if (self._erased_at or post.repost_of) and self._was_erased(post, offered):
                self._known[offered.id] = self._dropped[offered.id] = replace(offered.identity, deleted=True)
                return Receipt(receipt.id, Fate.KNOWN)
            self._keep(offered)
        elif earlier := self._changed.get(offered.id) or self._before.get(offered.id):
            if receipt.fate is Fate.EDIT:
                self._keep(_edit_of(earlier, offered))
            elif receipt.fate is Fate.KNOWN and post.version < earlier.identity.version:
                self._learn_from_older_version(earlier, offered)
        return receipt

    def write(self, copies: CopyMarker) -> dict[str, bytes]:
        """Gives the present record of each post that was added."""
        connection = self._connection
        old = [self._before[post_id] for post_id in self._changed if post_id in self._before]
        self._revise(with_corrections(connection, [self._changed[post.id] for post in old]))
        if any_are_muted(connection):
            self._revise(with_mutes(connection, list(self._changed.values())))
        unnumbered = [post for post in self._changed.values() if _is_unnumbered(post)]
        if old:
            self._take_out(old)
        if new := [post for post in unnumbered if not post.seq]:  # those that were put back have their numbers
            marked = copies.mark(connection, new)
            replace_posts(connection, [], marked, is_arrival=True)
            self._revise(marked)
        note_models(connection, unnumbered)
        ledger.add_tombstones(connection, self._dropped, now())
        return {post_id: self._record(offered) for post_id, offered in self._answered.items()}

    def _take_out(self, old: Sequence[StoredPost]) -> None:
        """Old versions go first, so that no post is a copy of its own. Those that need no marking are put back."""
        connection = self._connection
        changes = [(before, self._changed[before.id]) for before in old]
        edited = [after.id for _, after in changes if _is_unnumbered(after)]
        counters.add(connection, Counter.EDITS, len(edited))
        log_changes(connection, edited, announced=True)  # an older record of one may be on its way to `scored`
        settled = [after for before, after in changes if not _is_unnumbered(after) or stays_an_original(before, after)]
        replace_posts(connection, old, settled, is_arrival=True)
        replace_originals(connection, {post.id for post in old} - {post.id for post in settled})

    def _revise(self, posts: Iterable[StoredPost]) -> None:
        self._changed.update({post.id: post for post in posts})

    def _keep(self, post: StoredPost) -> None:
        self._changed[post.id] = post
        self._known[post.id] = post.identity

    def _was_erased(self, post: Post, offered: StoredPost) -> bool:
        """Whether the deletion of its author, or of the post that it repeats, has overtaken it."""
        original = self._known.get(post.repost_of or "")
        if original and original.deleted:
            return True
        names = (offered.author, offered.author_id, offered.repost_of)
        return any(offered.arrived_at <= self._erased_at.get(name, -1) for name in names if name)

    def _learn_from_older_version(self, edited: StoredPost, older: StoredPost) -> None:
        """An edit can overtake its post, and lack its time."""
        if older.identity.dated and not edited.identity.dated:
            self._keep(edited.dated_at(older.identity.created_at))

    def _record(self, offered: StoredPost) -> bytes:
        if present := self._changed.get(offered.id) or self._before.get(offered.id):
            return present.document or offered.document
        known = self._known.get(offered.id)
        return deletion_record(offered.id) if known and known.deleted else offered.document


def _is_unnumbered(post: StoredPost) -> bool:
    return not post.seq and not post.has_expired


def _edit_of(earlier: StoredPost, edit: StoredPost) -> StoredPost:
    """An edit keeps whichever of its post's time, author and original it does not state."""
    identity = replace(edit.identity, first_digest=earlier.identity.first_digest)
    if not identity.dated:
        identity = replace(identity, created_at=earlier.identity.created_at, dated=earlier.identity.dated)
    inherited = {name: value for name, value in earlier.result.items() if name in ("author", "author_id", "repost_of")}
    result: Any = {**inherited, **edit.result, "created_at": format_time(identity.created_at)}
    return replace(
        edit,
        identity=identity,
        author=edit.author or earlier.author,
        author_id=edit.author_id or earlier.author_id,
        repost_of=edit.repost_of or earlier.repost_of,
    ).with_result(result)
