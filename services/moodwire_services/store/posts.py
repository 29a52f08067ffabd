"""Writing posts: each id counts once, whatever is resent, edited or deleted, and in any order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, delete, select

from moodwire.posts.batches import batched
from moodwire.posts.post import Deletion, Event, Post
from moodwire.posts.times import format_time
from moodwire.posts.result import Result
from moodwire_services.store.bulk import among, insert_many
from moodwire_services.store.database import AnyRow, Database, advance
from moodwire_services.store.offsets import Span, is_replay, take_in
from moodwire_services.store.rollups import LABEL_CODES, RollupChanges, verdicts
from moodwire_services.store.tables import posts, targets, tombstones

DELETIONS = "deletions"


@dataclass(slots=True)
class Arrival:
    event: Event
    arrived_at: int
    position: tuple[str, int] | None = None  # its Kafka source and offset


@dataclass(slots=True)
class StoredPost:
    seq: int
    version: int
    created_at: int
    arrived_at: int
    asked_topic: str | None
    result: Result
    document: bytes

    @classmethod
    def of_row(cls, row: AnyRow) -> "StoredPost":
        seq, _, version, created_at, arrived_at, *_, asked_topic, document = row
        return cls(seq, version, created_at, arrived_at, asked_topic, orjson.loads(document), document.encode())

    @classmethod
    def of_result(cls, post: Post, result: Result, arrived_at: int) -> "StoredPost":
        created_at = arrived_at if post.created_at is None else post.created_at
        result["text"], result["created_at"] = post.text, format_time(created_at)
        if post.version:
            result["edited_at"] = format_time(post.version)
        for name, value in (("lang", post.lang), ("author", post.author), ("repost_of", post.repost_of)):
            if value:
                result[name] = value
        return cls(0, post.version, created_at, arrived_at, post.topic, result, orjson.dumps(result))

    def as_post(self) -> Post:
        get = self.result.get
        return Post(
            self.result["text"],
            get("id"),
            self.asked_topic,
            self.created_at,
            get("lang"),
            get("author"),
            get("repost_of"),
            self.version,
            get("meta"),
        )

    def row(self) -> tuple[Any, ...]:
        result = self.result
        return (
            self.seq,
            result["id"],
            self.version,
            self.created_at,
            self.arrived_at,
            LABEL_CODES[result["label"]],
            int("repost_of" in result),
            result["topic_id"],
            self.asked_topic,
            self.document.decode(),
        )


def store_arrivals(
    database: Database, arrivals: Sequence[Arrival], results: Iterable[Result], spans: Iterable[Span] = ()
) -> list[tuple[str, bytes]]:
    """Stores a batch, given a result for each of its posts. Gives the id and present state of each event.

    A resent post is answered with what is stored, so that `scored` never contradicts the store.
    """
    scored = iter(results)
    offered = [
        StoredPost.of_result(a.event, next(scored), a.arrived_at) if isinstance(a.event, Post) else None
        for a in arrivals
    ]
    ids = [str(arrival.event.id) for arrival in arrivals]
    with database.writing() as connection:
        replayed = take_in(connection, spans)
        stored = connection.execute(select(posts).where(among(connection, posts.c.id, ids)))
        before, deleted = {row.id: StoredPost.of_row(row) for row in stored}, _buried(connection, ids)
        after, buried, answers = dict(before), [], []
        for post_id, arrival, post in zip(ids, arrivals, offered, strict=True):
            present = after.get(post_id)
            if isinstance(arrival.event, Deletion) and post_id not in deleted:
                deleted.add(post_id)
                buried.append((post_id, arrival.arrived_at))
                after.pop(post_id, None)
            if post is None or post_id in deleted:
                answers.append((post_id, _deletion(post_id)))
                continue
            if present is None or post.version > present.version:
                present = post
                if not (replayed and is_replay(replayed, arrival.position)):
                    after[post_id] = post
            answers.append((post_id, present.document))

        added = [post for post in after.values() if not post.seq]
        for seq, post in enumerate(added, advance(connection, "posts", len(added)) if added else 0):
            post.seq = seq
        _replace(connection, [post for key, post in before.items() if after.get(key) is not post], added)
        insert_many(connection, tombstones, buried)
        if buried:
            advance(connection, DELETIONS, len(buried))
    return answers


def deletions_among(database: Database, ids: Iterable[str]) -> list[tuple[str, bytes]]:
    with database.reading() as connection:
        return [(post_id, _deletion(post_id)) for post_id in _buried(connection, ids)]


def _buried(connection: Connection, ids: Iterable[str]) -> set[str]:
    return set(connection.scalars(select(tombstones.c.id).where(among(connection, tombstones.c.id, ids))))


def _deletion(post_id: str) -> bytes:
    return orjson.dumps({"id": post_id, "deleted": True})


def revise(database: Database, seqs: Iterable[int], change: Callable[[StoredPost], StoredPost | None]) -> int:
    """Changes stored results in place. A post that was edited or deleted meanwhile is left alone."""
    revised = 0
    for some in batched(seqs):
        with database.writing() as connection:
            old, new = [], []
            stored = connection.execute(select(posts).where(among(connection, posts.c.seq, some)))
            for post in map(StoredPost.of_row, stored):
                if changed := change(post):
                    changed.seq = post.seq
                    old.append(post)
                    new.append(changed)
            _replace(connection, old, new)
        revised += len(new)
    return revised


def remove_rows(connection: Connection, seqs: Sequence[int]) -> None:
    for table in (posts, targets) if seqs else ():
        connection.execute(delete(table).where(among(connection, table.c.seq, seqs)))


def _replace(connection: Connection, old: Sequence[StoredPost], new: Sequence[StoredPost]) -> None:
    changes = RollupChanges()
    for sign, group in ((-1, old), (1, new)):
        for post in group:
            changes.count(post.result, post.created_at, sign)
    remove_rows(connection, [post.seq for post in old])
    insert_many(connection, posts, [post.row() for post in new])
    target_rows = [
        (post.seq, topic, post.created_at, LABEL_CODES[verdict["label"]])
        for post in new
        if post.result["topic"]
        for topic, verdict in verdicts(post.result).items()
    ]
    insert_many(connection, targets, target_rows)
    changes.write(connection)
