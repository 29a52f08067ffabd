"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("raised_at", sa.BigInteger(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("deliver_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("alerts_by_topic", "alerts", ["topic", "since"])
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), autoincrement=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "feedback",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text()),
        sa.Column("topic", sa.Text()),
        sa.Column("label", sa.SmallInteger()),
        sa.Column("standing", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index("feedback_by_id", "feedback", ["id"])
    op.create_table(
        "offsets",
        sa.Column("source", sa.Text(), autoincrement=False),
        sa.Column("first", sa.BigInteger(), autoincrement=False),
        sa.Column("past_last", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("source", "first"),
    )
    op.create_table(
        "posts",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("arrived_at", sa.BigInteger(), nullable=False),
        sa.Column("label", sa.SmallInteger(), nullable=False),
        sa.Column("repost", sa.SmallInteger(), nullable=False),
        sa.Column("topic_id", sa.BigInteger()),
        sa.Column("asked_topic", sa.Text()),
        sa.Column("document", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index("posts_by_arrival", "posts", ["arrived_at"])
    op.create_index("posts_by_id", "posts", ["id"], unique=True)
    op.create_index("posts_by_time", "posts", ["created_at"])
    has_topic = sa.text("topic_id IS NOT NULL")
    op.create_index(
        "posts_by_topic_id", "posts", ["topic_id", "created_at"], sqlite_where=has_topic, postgresql_where=has_topic
    )
    op.create_table(
        "rollups",
        sa.Column("topic", sa.Text(), autoincrement=False),
        sa.Column("topic_id", sa.BigInteger(), autoincrement=False),
        sa.Column("bucket", sa.BigInteger(), autoincrement=False),
        sa.Column("label", sa.SmallInteger(), autoincrement=False),
        sa.Column("repost", sa.SmallInteger(), autoincrement=False),
        sa.Column("spelling", sa.Text(), nullable=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.Column("score_sum", sa.BigInteger(), nullable=False),
        sa.Column("touched_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("topic", "topic_id", "bucket", "label", "repost"),
        sqlite_with_rowid=False,
    )
    op.create_index("rollups_by_touch", "rollups", ["touched_at"])
    op.create_index("rollups_of_topic", "rollups", ["topic", "bucket"])
    op.create_index("rollups_of_topic_id", "rollups", ["topic_id", "bucket"])
    op.create_table(
        "snapshots",
        sa.Column("name", sa.Text(), autoincrement=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "targets",
        sa.Column("seq", sa.BigInteger(), autoincrement=False),
        sa.Column("topic", sa.Text(), autoincrement=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("label", sa.SmallInteger(), nullable=False),
        sa.PrimaryKeyConstraint("seq", "topic"),
        sqlite_with_rowid=False,
    )
    op.create_index("targets_by_topic", "targets", ["topic", "created_at"])
    op.create_table(
        "tombstones",
        sa.Column("id", sa.Text(), autoincrement=False),
        sa.Column("arrived_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("tombstones_by_arrival", "tombstones", ["arrived_at"])
    op.create_table(
        "topics",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("trend", sa.Integer(), nullable=False),
        sa.Column("merged_into", sa.BigInteger()),
        sa.Column("born_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("topics_by_successor", "topics", ["merged_into"])
    op.create_table(
        "watch",
        sa.Column("key", sa.Text(), autoincrement=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("saved_at", sa.BigInteger(), nullable=False),
        sa.Column("unfilled_to", sa.BigInteger()),
        sa.PrimaryKeyConstraint("key"),
    )
