"""The schema. Times are milliseconds since the epoch. A change here needs a migration."""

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
    text,
)

metadata = MetaData()

SKIPPED = -1  # in place of a label
ALL_TOPICS = ""
ALL_TOPIC_IDS = -1
SCORE_SCALE = 10_000  # whole numbers, so that taking a post out undoes adding it exactly

_HAS_TOPIC = text("topic_id IS NOT NULL")
_ROW_ID = BigInteger().with_variant(Integer, "sqlite")


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


counters = Table("counters", metadata, _key("name", Text), _required("value", BigInteger))

posts = Table(
    "posts",
    metadata,
    _key("seq", _ROW_ID),  # in commit order; an edit takes a new one
    _required("id", Text),
    _required("version", BigInteger),
    _required("created_at", BigInteger),
    _required("arrived_at", BigInteger),
    _required("label", SmallInteger),
    _required("repost", SmallInteger),
    Column("topic_id", BigInteger),
    Column("asked_topic", Text),
    _required("document", Text),  # the result as JSON, with the post's text
    Index("posts_by_id", "id", unique=True),
    Index("posts_by_time", "created_at"),
    Index("posts_by_arrival", "arrived_at"),
    Index("posts_by_topic_id", "topic_id", "created_at", sqlite_where=_HAS_TOPIC, postgresql_where=_HAS_TOPIC),
)

tombstones = Table(
    "tombstones",
    metadata,
    _key("id", Text),
    _required("arrived_at", BigInteger),
    Index("tombstones_by_arrival", "arrived_at"),
)

targets = Table(
    "targets",
    metadata,
    _key("seq", BigInteger),
    _key("topic", Text),  # case-folded
    _required("created_at", BigInteger),
    _required("label", SmallInteger),
    Index("targets_by_topic", "topic", "created_at"),
    sqlite_with_rowid=False,
)

rollups = Table(
    "rollups",
    metadata,
    _key("topic", Text),
    _key("topic_id", BigInteger),
    _key("bucket", BigInteger),
    _key("label", SmallInteger),
    _key("repost", SmallInteger),
    _required("spelling", Text),
    _required("posts", BigInteger),
    _required("score_sum", BigInteger),
    _required("touched_at", BigInteger),
    Index("rollups_of_topic", "topic", "bucket"),
    Index("rollups_of_topic_id", "topic_id", "bucket"),
    Index("rollups_by_touch", "touched_at"),
    sqlite_with_rowid=False,
)

offsets = Table(
    "offsets",
    metadata,
    _key("source", Text),
    _key("first", BigInteger),
    _required("past_last", BigInteger),
)

feedback = Table(
    "feedback",
    metadata,
    _key("seq", _ROW_ID),
    _required("kind", Text),  # label, retraction or reset
    _required("id", Text),
    Column("text", Text),
    Column("topic", Text),
    Column("label", SmallInteger),
    _required("standing", Boolean),  # a label that nothing has withdrawn
    _required("created_at", BigInteger),
    Index("feedback_by_id", "id"),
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
    Column("unfilled_to", BigInteger),  # the newest post yet to be filled in; 0 before that starts, null after
)

alerts = Table(
    "alerts",
    metadata,
    _key("id", _ROW_ID),
    _required("topic", Text),
    _required("since", BigInteger),
    _required("until", BigInteger),  # moves on for as long as the turn lasts
    _required("raised_at", BigInteger),
    _required("document", Text),
    Column("deliver_at", BigInteger),  # when the webhook is next due; null once delivered
    Index("alerts_by_topic", "topic", "since"),
)
