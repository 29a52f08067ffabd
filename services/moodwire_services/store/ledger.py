"""What is kept of a post once it has expired or been deleted, so that its id still counts once. It holds no words."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import orjson
from sqlalchemy import Connection, select

from moodwire_services.store.bulk import Columns, among, insert_columns
from moodwire_services.store.stored import Identity, StoredPost, StoredResult, identity_of
from moodwire_services.store.tables import ledger, tombstones

# The parts of a result that it counts by, each with the value at which it is left out.
_COUNTED: dict[str, Any] = {
    "label": None,
    "score": None,
    "topic": None,
    "targets": [],
    "topic_id": None,
    "lang": "en",
    "emotion": None,
}
_COUNTED_IF_THERE = ("base_label", "excluded", "uncorrected", "copy_of", "muted")


def identity_columns(identities: Sequence[Identity]) -> Columns:
    return {
        "version": [one.version for one in identities],
        "digest": [one.digest for one in identities],
        "first_digest": [one.first_digest for one in identities],
        "created_at": [one.created_at for one in identities],
        "dated": [int(one.dated) for one in identities],  # SQLite's driver is slow to bind a bool
    }


def add_expired(connection: Connection, posts: Sequence[StoredPost]) -> None:
    columns = {
        "id": [post.id for post in posts],
        **identity_columns([post.identity for post in posts]),
        "base_model": [post.base_model for post in posts],
        "author": [post.author for post in posts],
        "author_id": [post.author_id for post in posts],
        "repost_of": [post.repost_of for post in posts],
        "counted": [_counted_parts(post.result) for post in posts],
    }
    insert_columns(connection, ledger, columns)


def expired_where(connection: Connection, *conditions: Any) -> list[StoredPost]:
    return [
        StoredPost(
            id=row.id,
            identity=identity_of(row),
            result=cast("StoredResult", _COUNTED | orjson.loads(row.counted)),
            document=b"",
            base_model=row.base_model,
            author=row.author,
            author_id=row.author_id,
            repost_of=row.repost_of,
        )
        for row in connection.execute(select(ledger).where(*conditions))
    ]


def add_tombstones(connection: Connection, deleted: dict[str, Identity], moment: int) -> None:
    columns = {"id": list(deleted), **identity_columns(list(deleted.values())), "deleted_at": [moment] * len(deleted)}
    insert_columns(connection, tombstones, columns)


def tombstoned(connection: Connection, ids: Iterable[str]) -> dict[str, Identity]:
    rows = connection.execute(select(tombstones).where(among(connection, tombstones.c.id, ids)))
    return {
        row.id: Identity(row.version, row.digest, row.first_digest, row.created_at, row.dated, deleted=True)
        for row in rows
    }


def _counted_parts(result: Any) -> str:
    parts = {name: result[name] for name, usual in _COUNTED.items() if result[name] != usual}
    parts |= {name: result[name] for name in _COUNTED_IF_THERE if name in result}
    return orjson.dumps(parts).decode()
