"""The ordered log of people's labels. A post or text has one standing label for a target."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from sqlalchemy import Connection, delete, select

from moodwire.posts.times import now
from moodwire.watch.terms import target_key
from moodwire_services.store import counters, offsets
from moodwire_services.store.bulk import among, insert_columns
from moodwire_services.store.changes import log_changes
from moodwire_services.store.corrections import with_corrections
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.ledger import tombstoned
from moodwire_services.store.offsets import Position, Span
from moodwire_services.store.posts import counted_posts, replace_posts
from moodwire_services.store.tables import drawn_posts, draws, labels


@dataclass(frozen=True, slots=True)
class LoggedLabel:
    id: str
    text: str
    digest: int  # of the text
    topic: str | None
    label: int
    post_id: str | None = None
    lang: str | None = None  # its post's
    own: bool = False  # whether it is about its post's own verdict
    review: bool = False
    fair: bool = False  # a review from the whole stream
    seq: int = 0  # its place in the log; 0 until it is there

    @classmethod
    def of_row(cls, row: AnyRow) -> "LoggedLabel":
        return cls(**{field.name: getattr(row, field.name) for field in fields(cls)})


def append_labels(
    database: Database, offered: Sequence[tuple[LoggedLabel, Position | None]], spans: Iterable[Span] = ()
) -> list[str]:
    """Adds each label in place of those that it contradicts, and corrects its post. Gives their ids."""
    with database.writing() as connection:
        replayed = offsets.record_offsets(connection, spans)
        new = [label for label, position in offered if not offsets.is_replay(replayed, position)]
        before = _related(connection, new)
        deleted_posts = tombstoned(connection, {label.post_id for label in new if label.post_id})
        standing = _Standing(before)
        ids = [label.id if label.post_id in deleted_posts else standing.add(label) for label in new]

        withdrawn = [label for label in before if label not in standing.labels]
        added = [label for label in standing.labels if not label.seq]
        if withdrawn:
            withdraw_where(connection, among(connection, labels.c.seq, [label.seq for label in withdrawn]))
        _insert(connection, added)
        _correct_posts(connection, {label.post_id for label in withdrawn + added})
    return ids


def retract(database: Database, label_id: str) -> bool:
    with database.writing() as connection:
        post_ids = withdraw_where(connection, labels.c.id == label_id)
        _correct_posts(connection, post_ids)
    return bool(post_ids)


def reset(database: Database) -> int:
    """Withdraws every label, and gives how many."""
    with database.writing() as connection:
        post_ids = withdraw_where(connection)
        _correct_posts(connection, post_ids)
        for table in (draws, drawn_posts):
            connection.execute(delete(table))
    return len(post_ids)


def withdraw_where(connection: Connection, *conditions: Any) -> Sequence[str | None]:
    """Deletes labels, so that the head is learnt again without them. Gives the post of each."""
    post_ids: Sequence[str | None] = connection.scalars(
        delete(labels).where(*conditions).returning(labels.c.post_id)
    ).all()
    if post_ids:
        counters.move_to(connection, Counter.WITHDRAWAL, counters.add(connection, Counter.FEEDBACK))
    return post_ids


def standing_labels(database: Database, after: int, limit: int, last: int | None = None) -> Sequence[AnyRow]:
    query = select(labels).where(labels.c.seq > after).order_by(labels.c.seq).limit(limit)
    return database.rows(query if last is None else query.where(labels.c.seq <= last))


class _Standing:
    """Some standing labels, in order, as new ones take their places."""

    def __init__(self, before: Iterable[LoggedLabel]) -> None:
        self.labels: dict[LoggedLabel, None] = {}
        self._by_key: dict[tuple[str, Any], list[LoggedLabel]] = {}
        for label in before:
            self._put(label)

    def add(self, label: LoggedLabel) -> str:
        """Gives the id by which it stands."""
        related = {old: None for key in _keys(label) for old in self._by_key.get(key, ()) if old in self.labels}
        rivals = [old for old in related if old.id == label.id or _is_about_the_same(old, label)]
        if rivals and all(_says_no_more(label, old) for old in rivals):
            return rivals[0].id
        for old in rivals:
            del self.labels[old]
        # A text's new label also takes over the posts that were corrected for that text.
        corrected = [old for old in rivals if old.post_id and not label.post_id and _is_about_the_same(old, label)]
        for old in corrected:
            self._put(replace(label, post_id=old.post_id, lang=old.lang, own=old.own))
        if not corrected:
            self._put(label)
        return label.id

    def _put(self, label: LoggedLabel) -> None:
        self.labels[label] = None
        for key in _keys(label):
            self._by_key.setdefault(key, []).append(label)


def _keys(label: LoggedLabel) -> list[tuple[str, Any]]:
    keys: list[tuple[str, Any]] = [("id", label.id), ("digest", label.digest)]
    return [*keys, ("post_id", label.post_id)] if label.post_id else keys


def _is_about_the_same(one: LoggedLabel, other: LoggedLabel) -> bool:
    same_target = target_key(one.topic or "") == target_key(other.topic or "")
    if one.post_id and other.post_id:
        follows_the_own_verdict = one.own and other.own and not (one.topic and other.topic)
        return one.post_id == other.post_id and (same_target or follows_the_own_verdict)
    return same_target and one.digest == other.digest


def _says_no_more(new: LoggedLabel, old: LoggedLabel) -> bool:
    """Whether the new label only repeats the old."""
    same_verdict = _is_about_the_same(old, new) and (new.label, new.digest) == (old.label, old.digest)
    adds_a_post = bool(new.post_id and not old.post_id)
    adds_a_review = new.review > old.review or new.fair > old.fair
    return same_verdict and not adds_a_post and not adds_a_review


def _related(connection: Connection, new: Sequence[LoggedLabel]) -> list[LoggedLabel]:
    """The standing labels that share an id, a text or a post with any of these."""
    found = {}
    for column in ("id", "digest", "post_id"):
        values = {getattr(label, column) for label in new} - {None}
        for row in connection.execute(select(labels).where(among(connection, labels.c[column], values))):
            found[row.seq] = LoggedLabel.of_row(row)
    return [found[seq] for seq in sorted(found)]


def _insert(connection: Connection, added: Sequence[LoggedLabel]) -> None:
    columns: dict[str, Any] = {field.name: [getattr(one, field.name) for one in added] for field in fields(LoggedLabel)}
    columns["seq"] = counters.take(connection, Counter.FEEDBACK, len(added))
    columns["created_at"] = [now()] * len(added)
    insert_columns(connection, labels, columns)


def _correct_posts(connection: Connection, post_ids: Collection[str | None]) -> None:
    """Brings these posts into line with their standing labels."""
    posts = counted_posts(connection, "id", {post_id for post_id in post_ids if post_id})
    changed = [
        (old, new) for old, new in zip(posts, with_corrections(connection, posts), strict=True) if new is not old
    ]
    replace_posts(connection, [old for old, _ in changed], [new for _, new in changed], is_arrival=False)
    log_changes(connection, [new.id for _, new in changed])
