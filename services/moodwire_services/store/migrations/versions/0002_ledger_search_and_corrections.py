"""A ledger of expired posts, a search index, corrections and reviews, copies, and counts by language and emotion.

Every post is rewritten. It loses an automatic target, and a time in the future gives way to its arrival.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

from moodwire.posts.times import HOUR, MINUTE, format_time, now
from moodwire.text.language_tags import tagged_language
from moodwire.text.repair import repair
from moodwire.text.search import fingerprints
from moodwire_services.store.bulk import insert_columns
from moodwire_services.store.stored import author_digest, digest_of, opening_digest, original_digest, quoted_text

revision = "0002"
down_revision = "0001"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_PERIOD = 15 * MINUTE
_CLOCK_SKEW = 10 * MINUTE
_ROWS_AT_ONCE = 5_000
_LABEL_CODES = {None: -1, "negative": 0, "neutral": 1, "positive": 2}
_ROLLUP_KEY = (
    *("topic", "topic_id", "bucket", "label", "base_label"),
    *("repost", "copied", "muted", "lang", "emotion", "base_model"),
)
_EXPIRED = ""  # the base model of the counts whose posts are gone
_REPLACED = {
    "posts": ("posts_by_id", "posts_by_time", "posts_by_arrival", "posts_by_topic_id"),
    "targets": ("targets_by_topic",),
    "rollups": ("rollups_of_topic", "rollups_of_topic_id", "rollups_by_touch"),
    "tombstones": ("tombstones_by_arrival",),
    "feedback": ("feedback_by_id",),
}


def upgrade() -> None:
    for name, indexes in _REPLACED.items():
        for index in indexes:
            op.drop_index(index, name)
        op.rename_table(name, f"old_{name}")
    tables = _create_tables()

    op.execute(
        "INSERT INTO rollups SELECT topic, topic_id, bucket, label, label, repost, 0, 0, '', '', '', "
        "spelling, posts, score_sum FROM old_rollups"
    )
    for rows in _pages("old_posts"):
        _move_posts(tables, rows)
    _move_future_counts(tables["rollups"])
    op.execute("DELETE FROM rollups WHERE posts = 0 AND score_sum = 0")
    _fill_periods(tables["periods"])
    for rows in _pages("old_feedback"):
        _move_labels(tables["labels"], [row for row in rows if row.standing])
    op.execute("INSERT INTO tombstones SELECT id, 0, NULL, NULL, 0, FALSE, arrived_at FROM old_tombstones")

    op.add_column("alerts", sa.Column("kind", sa.Text, nullable=False, server_default="mood"))
    op.add_column("alerts", sa.Column("topic_id", sa.BigInteger))
    op.add_column("topics", sa.Column("given_name", sa.Text))
    for flag in ("trending", "muted", "merged_by_hand"):
        op.add_column("topics", sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false()))

    op.execute("INSERT INTO counters SELECT 'retained', count(*) FROM posts")
    op.execute("INSERT INTO counters VALUES ('model_changes', 1)")
    op.execute(
        "INSERT INTO model_changes SELECT 1, base_model, base_model, NULL, TRUE FROM posts ORDER BY seq DESC LIMIT 1"
    )
    op.execute("UPDATE watch SET unfilled_to = (SELECT max(seq) FROM posts) WHERE unfilled_to = 0")
    op.execute("DELETE FROM snapshots WHERE name LIKE 'head/%'")  # each is learnt again from the labels
    for name in _REPLACED:
        op.drop_table(f"old_{name}")
    _create_indexes()


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]


def _create_tables() -> dict[str, sa.Table]:
    big, small, text, flag = sa.BigInteger, sa.SmallInteger, sa.Text, sa.Boolean

    def identity() -> list[sa.Column[Any]]:
        return [
            *_required(version=big),
            *_optional(digest=big, first_digest=big),
            *_required(created_at=big, dated=flag),
        ]

    rollup_kinds = (text, big, big, small, small, small, small, small, text, text, text)
    columns = {
        "posts": [
            _key("seq", _ROW_ID),
            *_required(id=text),
            *identity(),
            *_required(arrived_at=big, label=small, base_label=small, repost=small, lang=text, emotion=text),
            *_required(copied=small, muted=small, base_model=text, score=sa.Integer),
            *_optional(author=big, topic_id=big, author_id=big, repost_of=big, quoted=big, copy_of=big),
            *_optional(asked_topic=text, declared_lang=text),
            *_required(words=text, document=text),
        ],
        "targets": [
            _key("seq", big),
            _key("topic", text),
            *_required(spelling=text, created_at=big, label=small, base_label=small, score=sa.Integer),
        ],
        "ledger": [
            _key("id", text),
            *identity(),
            *_required(base_model=text, counted=text),
            *_optional(author=big, author_id=big, repost_of=big),
        ],
        "tombstones": [_key("id", text), *identity(), *_required(deleted_at=big)],
        "erased_authors": [_key("author", big), *_required(erased_at=big)],
        "muted_authors": [_key("author", big), *_required(name=text, muted_at=big)],
        "erased_texts": [_key("seq", _ROW_ID), *_required(text=text, arrived_at=big)],
        "changes": [_key("seq", _ROW_ID), *_required(post_id=text, changed_at=big), *_optional(unannounced=flag)],
        "rollups": [*map(_key, _ROLLUP_KEY, rollup_kinds), *_required(spelling=text, posts=big, score_sum=big)],
        "periods": [
            _key("start", _ROW_ID),
            *_required(resolution=big, touched_at=big, arrived_at=big),
            *_optional(unmerged_at=big, expired_until=big),
        ],
        "model_changes": [
            _key("seq", _ROW_ID),
            *_required(base_model=text, model=text),
            *_optional(at=big, current=flag),
        ],
        "labels": [
            _key("seq", _ROW_ID),
            *_required(id=text, text=text, digest=big, label=small, own=flag, review=flag, fair=flag, created_at=big),
            *_optional(topic=text, post_id=text, lang=text),
        ],
        "draws": [_key("id", _ROW_ID), *_required(selection=text, last_seq=big, drawn_at=big)],
        "drawn_posts": [_key("draw", big), _key("place", sa.Integer), *_required(post_id=text)],
    }
    without_rowid = ("targets", "rollups")
    return {
        name: op.create_table(name, *own, sqlite_with_rowid=name not in without_rowid) for name, own in columns.items()
    }


def _create_indexes() -> None:
    op.create_index("posts_by_id", "posts", ["id"], unique=True)
    for name, table, *columns in (
        ("posts_by_time", "posts", "created_at"),
        ("posts_by_arrival", "posts", "arrived_at"),
        ("targets_by_topic", "targets", "topic", "created_at"),
        ("ledger_by_time", "ledger", "created_at"),
        ("tombstones_by_time", "tombstones", "deleted_at"),
        ("changes_by_time", "changes", "changed_at"),
        ("rollups_of_topic", "rollups", "topic", "bucket"),
        ("rollups_of_topic_id", "rollups", "topic_id", "bucket"),
        ("rollups_by_time", "rollups", "bucket"),
        ("periods_by_touch", "periods", "touched_at"),
        ("periods_by_arrival", "periods", "arrived_at"),
        ("labels_by_id", "labels", "id"),
        ("labels_by_text", "labels", "digest"),
        ("drawn_posts_by_id", "drawn_posts", "post_id"),
    ):
        op.create_index(name, table, columns)
    for name, table, *columns in (
        ("posts_by_topic_id", "posts", "topic_id", "created_at"),
        ("posts_by_author", "posts", "author"),
        ("posts_by_author_id", "posts", "author_id"),
        ("posts_by_original", "posts", "repost_of"),
        ("posts_by_quote", "posts", "quoted"),
        ("posts_by_copied", "posts", "copy_of"),
        ("ledger_by_author", "ledger", "author"),
        ("ledger_by_author_id", "ledger", "author_id"),
        ("ledger_by_original", "ledger", "repost_of"),
        ("changes_to_announce", "changes", "unannounced", "seq"),
        ("periods_to_merge", "periods", "unmerged_at"),
        ("current_models", "model_changes", "current"),
        ("model_changes_by_time", "model_changes", "at"),
        ("labels_by_post", "labels", "post_id"),
    ):
        is_set = sa.text(f"{columns[0]} IS NOT NULL")
        op.create_index(name, table, columns, sqlite_where=is_set, postgresql_where=is_set)
    if op.get_bind().dialect.name == "sqlite":
        options = "content='', columnsize=0, detail=none, tokenize=ascii"
        op.execute(f"CREATE VIRTUAL TABLE search_index USING fts5(words, {options})")
    else:
        op.execute("CREATE TABLE search_index (seq bigint PRIMARY KEY, words tsvector NOT NULL)")
        op.execute("CREATE INDEX search_index_by_words ON search_index USING gin (words)")


def _pages(table: str) -> Iterator[Sequence[Any]]:
    query = sa.text(f"SELECT * FROM {table} WHERE seq > :after ORDER BY seq LIMIT {_ROWS_AT_ONCE}")
    after = 0
    while rows := op.get_bind().execute(query, {"after": after}).all():
        yield rows
        after = rows[-1].seq


def _insert(table: sa.Table, rows: Sequence[dict[str, Any]], on_conflict: str = "") -> None:
    if rows:
        insert_columns(op.get_bind(), table, {name: [row[name] for row in rows] for name in rows[0]}, on_conflict)


def _verdicts(result: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By key: towards the whole, whose key is empty, and towards each target."""
    found = {"": result} | {verdict["topic"].casefold(): verdict for verdict in result["targets"]}
    if result["topic"]:
        found.setdefault(result["topic"].casefold(), result)
    return found


def _verdict_columns(verdict: dict[str, Any]) -> dict[str, int]:
    label = _LABEL_CODES[verdict["label"]]
    return {"label": label, "base_label": label, "score": round((verdict["score"] or 0) * 10_000)}


class _Counts:
    def __init__(self) -> None:
        self._posts: Counter[tuple[Any, ...]] = Counter()
        self._scores: Counter[tuple[Any, ...]] = Counter()
        self._spellings = {"": ""}

    def count(self, result: dict[str, Any], created_at: int, lang: str, base_model: str, sign: int) -> None:
        bucket, repost = created_at - created_at % MINUTE, int("repost_of" in result)
        for topic, verdict in _verdicts(result).items():
            columns = _verdict_columns(verdict)
            label = columns["label"]
            for topic_id in {-1, result["topic_id"] or -1}:
                key = (topic, topic_id, bucket, label, label, repost, 0, 0, lang, "", base_model)
                self.add(key, verdict["topic"], sign, sign * columns["score"])

    def add(self, key: tuple[Any, ...], spelling: str, posts: int, score_sum: int) -> None:
        self._spellings.setdefault(key[0], spelling)
        self._posts[key] += posts
        self._scores[key] += score_sum

    def write(self, rollups: sa.Table) -> None:
        rows = [
            dict(zip(_ROLLUP_KEY, key, strict=True))
            | {"spelling": self._spellings[key[0]], "posts": posts, "score_sum": self._scores[key]}
            for key, posts in self._posts.items()
        ]
        adding = "posts = rollups.posts + excluded.posts, score_sum = rollups.score_sum + excluded.score_sum"
        _insert(rollups, rows, f"ON CONFLICT ({', '.join(_ROLLUP_KEY)}) DO UPDATE SET {adding}")


def _move_posts(tables: dict[str, sa.Table], rows: Sequence[Any]) -> None:
    results = [orjson.loads(row.document) for row in rows]
    # A post that is sent again is repaired on its way in, and must still be known.
    texts = [repair(result["text"]) for result in results]
    posts, targets, counts = [], [], _Counts()
    for row, result, text, words in zip(rows, results, texts, fingerprints(texts), strict=True):
        counts.count(result, row.created_at, "", _EXPIRED, -1)
        declared_lang = result.get("lang")
        created_at = _update_result(row, result)
        counts.count(result, created_at, result["lang"] or "", result["model"], 1)
        digest = digest_of(text)
        posts.append(
            {
                "seq": row.seq,
                "id": row.id,
                "version": row.version,
                "digest": digest,
                "first_digest": None if row.version else digest,
                "created_at": created_at,
                "dated": created_at != row.arrived_at,
                "arrived_at": row.arrived_at,
                **_verdict_columns(result),
                "repost": row.repost,
                "copied": 0,
                "muted": 0,
                "lang": result["lang"] or "",
                "emotion": "",
                "base_model": result["model"],
                "author": author_digest(result["author"]) if "author" in result else None,
                "topic_id": row.topic_id,
                "repost_of": original_digest(result["repost_of"]) if "repost_of" in result else None,
                "quoted": opening_digest(quoted_text(result)),
                "asked_topic": row.asked_topic,
                "declared_lang": declared_lang,
                "words": words,
                "document": orjson.dumps(result).decode(),
            }
        )
        for topic, verdict in _verdicts(result).items():
            if topic:
                place = {"seq": row.seq, "topic": topic, "spelling": verdict["topic"], "created_at": created_at}
                targets.append(place | _verdict_columns(verdict))
    _insert(tables["posts"], posts)
    _insert(tables["targets"], targets)
    counts.write(tables["rollups"])


def _update_result(row: Any, result: dict[str, Any]) -> int:
    """Gives the post's time."""
    if not row.asked_topic and not result["targets"]:
        result["topic"] = None
    was_read_as_english = result["label"] is not None and result["model"].startswith("en-1+")
    result["lang"] = "en" if was_read_as_english else tagged_language(result.get("lang") or "und")
    result["emotion"] = None
    if row.created_at <= row.arrived_at + _CLOCK_SKEW:
        return int(row.created_at)
    result["stated_created_at"] = result["created_at"]
    result["created_at"] = format_time(row.arrived_at)
    return int(row.arrived_at)


def _move_future_counts(rollups: sa.Table) -> None:
    """Those of expired posts, whose arrival is no longer known, go to the present minute."""
    moment = now()
    future = rollups.delete().where(rollups.c.bucket > moment + _CLOCK_SKEW).returning(rollups)
    counts = _Counts()
    for row in op.get_bind().execute(future).all():
        key = tuple(moment - moment % MINUTE if name == "bucket" else getattr(row, name) for name in _ROLLUP_KEY)
        counts.add(key, row.spelling, row.posts, row.score_sum)
    counts.write(rollups)


def _fill_periods(periods: sa.Table) -> None:
    totals = "WHERE topic = '' AND topic_id = -1"
    touches = f"SELECT bucket, max(touched_at) FROM old_rollups {totals} GROUP BY bucket"
    touched_at = {row[0]: row[1] for row in op.get_bind().execute(sa.text(touches))}
    rows: dict[int, dict[str, Any]] = {}

    def period(bucket: int, touched: int) -> dict[str, Any]:
        start = bucket - bucket % _PERIOD
        fresh = {"start": start, "resolution": MINUTE, "touched_at": 0, "arrived_at": 0, "expired_until": None}
        row = rows.setdefault(start, fresh)
        row["unmerged_at"] = row["touched_at"] = max(row["touched_at"], touched)
        return row

    buckets = f"SELECT DISTINCT bucket, base_model FROM rollups {totals} ORDER BY bucket"
    for bucket, base_model in op.get_bind().execute(sa.text(buckets)).all():
        touched = touched_at.get(bucket) or now()
        row = period(bucket, touched)
        if base_model != _EXPIRED:
            continue
        row["expired_until"] = max(row["expired_until"] or 0, bucket + MINUTE)
        if bucket % HOUR == 0:  # it may be a whole hour's minutes, merged
            for start in range(bucket, bucket + HOUR, _PERIOD):
                period(start, touched).update(resolution=HOUR, expired_until=bucket + HOUR)
    _insert(periods, list(rows.values()))


def _move_labels(labels: sa.Table, rows: Sequence[Any]) -> None:
    kept = ("seq", "id", "text", "topic", "label", "created_at")
    flags = {"own": False, "review": False, "fair": False}
    moved = [
        {name: getattr(row, name) for name in kept} | flags | {"digest": digest_of(repair(row.text))} for row in rows
    ]
    _insert(labels, moved)
