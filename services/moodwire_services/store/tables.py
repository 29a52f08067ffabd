"""The schema. Times are milliseconds since the epoch. A change here needs a migration."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    false,
    text,
)

from moodwire_services.store.dimensions import DIMENSIONS, VERDICT_DIMENSIONS, Dimension

metadata = MetaData()

ALL_TARGETS = ""
ALL_TOPIC_IDS = -1
SCORE_SCALE = 10_000  # whole numbers, so that taking a post out undoes adding it exactly

_ROW_ID = BigInteger().with_variant(Integer, "sqlite")


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _index_where_set(name: str, column: str, *more: str) -> Index:
    is_set = text(f"{column} IS NOT NULL")
    return Index(name, column, *more, sqlite_where=is_set, postgresql_where=is_set)


def _dimension_columns(dimensions: Iterable[Dimension[Any]]) -> list[Column[Any]]:
    return [Column(one.column, one.sql_type, nullable=not one.rolled_up) for one in dimensions]


def _identity_columns() -> list[Column[Any]]:
    return [
        _required("version", BigInteger),
        Column("digest", BigInteger),
        Column("first_digest", BigInteger),
        _required("created_at", BigInteger),
        _required("dated", Boolean),
    ]


counters = Table("counters", metadata, _key("name", Text), _required("value", BigInteger))

posts = Table(
    "posts",
    metadata,
    _key("seq", _ROW_ID),  # in commit order; an edit takes a new one
    _required("id", Text),
    *_identity_columns(),
    _required("arrived_at", BigInteger),
    *_dimension_columns(DIMENSIONS),
    _required("score", Integer),
    Column("topic_id", BigInteger),
    Column("author_id", BigInteger),
    Column("repost_of", BigInteger),
    Column("quoted", BigInteger),  # for `RT @name: text`, which has no id of its original: a digest of how that opens
    Column("copy_of", BigInteger),
    Column("asked_topic", Text),
    Column("declared_lang", Text),
    _required("words", Text),
    _required("document", Text),
    Index("posts_by_id", "id", unique=True),
    Index("posts_by_time", "created_at"),
    Index("posts_by_arrival", "arrived_at"),
    _index_where_set("posts_by_topic_id", "topic_id", "created_at"),
    _index_where_set("posts_by_author", "author"),
    _index_where_set("posts_by_author_id", "author_id"),
    _index_where_set("posts_by_original", "repost_of"),
    _index_where_set("posts_by_quote", "quoted"),
    _index_where_set("posts_by_copied", "copy_of"),
)

targets = Table(
    "targets",
    metadata,
    _key("seq", BigInteger),
    _key("topic", Text),  # the target's key
    _required("spelling", Text),
    _required("created_at", BigInteger),
    *_dimension_columns(VERDICT_DIMENSIONS),
    _required("score", Integer),
    Index("targets_by_topic", "topic", "created_at"),
    sqlite_with_rowid=False,
)

# The posts that have expired, for as long as they count.
ledger = Table(
    "ledger",
    metadata,
    _key("id", Text),
    *_identity_columns(),
    _required("base_model", Text),
    Column("author", BigInteger),
    Column("author_id", BigInteger),
    Column("repost_of", BigInteger),
    _required("counted", Text),
    Index("ledger_by_time", "created_at"),
    _index_where_set("ledger_by_author", "author"),
    _index_where_set("ledger_by_author_id", "author_id"),
    _index_where_set("ledger_by_original", "repost_of"),
)

tombstones = Table(
    "tombstones",
    metadata,
    _key("id", Text),
    *_identity_columns(),
    _required("deleted_at", BigInteger),
    Index("tombstones_by_time", "deleted_at"),
)

erased_authors = Table("erased_authors", metadata, _key("author", BigInteger), _required("erased_at", BigInteger))

muted_authors = Table(
    "muted_authors", metadata, _key("author", BigInteger), _required("name", Text), _required("muted_at", BigInteger)
)

# Deleted texts, for the moment until the topic learner has forgotten their words.
erased_texts = Table(
    "erased_texts", metadata, _key("seq", _ROW_ID), _required("text", Text), _required("arrived_at", BigInteger)
)

# Changes to stored posts, which `scored` must hear of.
changes = Table(
    "changes",
    metadata,
    _key("seq", _ROW_ID),
    _required("post_id", Text),
    _required("changed_at", BigInteger),
    Column("unannounced", Boolean),  # null once `scored` has it
    _index_where_set("changes_to_announce", "unannounced", "seq"),
    Index("changes_by_time", "changed_at"),
)

rollups = Table(
    "rollups",
    metadata,
    _key("topic", Text),  # a target's key, or ALL_TARGETS
    _key("topic_id", BigInteger),  # a detected topic, or ALL_TOPIC_IDS
    _key("bucket", BigInteger),
    *(_key(one.column, one.sql_type) for one in DIMENSIONS if one.rolled_up),
    _required("spelling", Text),
    _required("posts", BigInteger),
    _required("score_sum", BigInteger),
    Index("rollups_of_topic", "topic", "bucket"),
    Index("rollups_of_topic_id", "topic_id", "bucket"),
    Index("rollups_by_time", "bucket"),
    sqlite_with_rowid=False,
)

# Each quarter of an hour of post time that has counts.
periods = Table(
    "periods",
    metadata,
    _key("start", _ROW_ID),
    _required("resolution", BigInteger),  # the width of its widest bucket
    _required("touched_at", BigInteger),
    Column("unmerged_at", BigInteger),  # the same, while it has counts by the minute
    _required("arrived_at", BigInteger),  # when a post last came into it or was deleted
    Column("expired_until", BigInteger),  # just past the latest of its posts that has expired
    Index("periods_by_touch", "touched_at"),
    Index("periods_by_arrival", "arrived_at"),
    _index_where_set("periods_to_merge", "unmerged_at"),
)

model_changes = Table(
    "model_changes",
    metadata,
    _key("seq", _ROW_ID),
    _required("base_model", Text),
    _required("model", Text),
    Column("at", BigInteger),  # in post time; null where it took no other's place
    Column("current", Boolean),  # null once another has taken its place
    _index_where_set("current_models", "current"),
    _index_where_set("model_changes_by_time", "at"),
)

offsets = Table(
    "offsets",
    metadata,
    _key("source", Text),
    _key("first", BigInteger),
    _required("past_last", BigInteger),
)

# The labels that stand. One that is withdrawn is deleted.
labels = Table(
    "labels",
    metadata,
    _key("seq", _ROW_ID),
    _required("id", Text),
    _required("text", Text),
    _required("digest", BigInteger),
    Column("topic", Text),
    _required("label", SmallInteger),
    Column("post_id", Text),
    Column("lang", Text),
    _required("own", Boolean),  # it is about its post's own verdict
    _required("review", Boolean),
    _required("fair", Boolean),
    _required("created_at", BigInteger),
    Index("labels_by_id", "id"),
    Index("labels_by_text", "digest"),
    _index_where_set("labels_by_post", "post_id"),
)

# The random samples that were handed out for review.
draws = Table(
    "draws",
    metadata,
    _key("id", _ROW_ID),
    _required("selection", Text),
    _required("last_seq", BigInteger),  # the newest post that could have been drawn
    _required("drawn_at", BigInteger),
)

drawn_posts = Table(
    "drawn_posts",
    metadata,
    _key("draw", BigInteger),
    _key("place", Integer),
    _required("post_id", Text),
    Index("drawn_posts_by_id", "post_id"),
)

snapshots = Table(
    "snapshots", metadata, _key("name", Text), _required("number", BigInteger), _required("content", LargeBinary)
)

topics = Table(
    "topics",
    metadata,
    _key("id", _ROW_ID),
    _required("name", Text),
    _required("terms", Text),
    _required("live", Boolean),
    _required("trend", Integer),  # in hundredths
    Column("merged_into", BigInteger),
    Column("trending", Boolean, nullable=False, server_default=false()),
    # What a person has done to it:
    Column("given_name", Text),
    Column("muted", Boolean, nullable=False, server_default=false()),
    Column("merged_by_hand", Boolean, nullable=False, server_default=false()),  # on both sides of the merge
    _required("born_at", BigInteger),
    _required("updated_at", BigInteger),
    Index("topics_by_successor", "merged_into"),
)

watch = Table(
    "watch",
    metadata,
    _key("key", Text),
    _required("definition", Text),
    _required("saved_at", BigInteger),
    Column("unfilled_to", BigInteger),  # the newest post yet to be filled in; null once all are
)

alerts = Table(
    "alerts",
    metadata,
    _key("id", _ROW_ID),
    Column("kind", Text, nullable=False, server_default="mood"),
    _required("topic", Text),  # a watch term's key; empty for a detected topic
    Column("topic_id", BigInteger),
    _required("since", BigInteger),
    _required("until", BigInteger),  # moves on for as long as it lasts
    _required("raised_at", BigInteger),
    _required("document", Text),
    Column("deliver_at", BigInteger),  # when the webhook is next due; null once delivered
    Index("alerts_by_topic", "topic", "since"),
)
