"""Per-minute counts, changed in the posts' own transaction."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, delete

from moodwire.posts.times import MINUTE, now
from moodwire.posts.labels import CLASSES
from moodwire.posts.result import Result
from moodwire_services.store.bulk import insert_many
from moodwire_services.store.tables import ALL_TOPIC_IDS, ALL_TOPICS, SCORE_SCALE, SKIPPED, rollups

LABEL_CODES: dict[str | None, int] = {None: SKIPPED, **{label: code for code, label in enumerate(CLASSES)}}

_ADDING = (
    "ON CONFLICT (topic, topic_id, bucket, label, repost) DO UPDATE SET posts = rollups.posts + excluded.posts, "
    "score_sum = rollups.score_sum + excluded.score_sum, touched_at = excluded.touched_at"
)

Key = tuple[str, int, int, int, int]


def verdicts(result: Result) -> dict[str, dict[str, Any]]:
    """By case-folded topic: everything that a post was scored towards, each with its label and score."""
    found = {target["topic"].casefold(): target for target in result["targets"]}
    if result["topic"]:
        found.setdefault(result["topic"].casefold(), result)
    return found


class RollupChanges:
    def __init__(self) -> None:
        self._changes: dict[Key, list[Any]] = {}

    def count(self, result: Result, created_at: int, sign: int) -> None:
        """A post counts once in the total, and once for each of its topics."""
        bucket, repost = created_at - created_at % MINUTE, int("repost_of" in result)
        topic_ids = (ALL_TOPIC_IDS,) if result["topic_id"] is None else (ALL_TOPIC_IDS, result["topic_id"])
        for topic, verdict in ((ALL_TOPICS, result), *(verdicts(result).items() if result["topic"] else ())):
            label, score = LABEL_CODES[verdict["label"]], round((verdict["score"] or 0) * SCORE_SCALE)
            for topic_id in topic_ids:
                self.add((topic, topic_id, bucket, label, repost), topic and verdict["topic"], sign, sign * score)

    def add(self, key: Key, spelling: str, posts: int, score_sum: int) -> None:
        if change := self._changes.get(key):
            change[1] += posts
            change[2] += score_sum
        else:
            self._changes[key] = [spelling, posts, score_sum]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return ((*key, *change) for key, change in self._changes.items() if change[1] or change[2])

    def write(self, connection: Connection, touched_at: int | None = None) -> None:
        touched_at = touched_at or now()
        insert_many(connection, rollups, [(*row, touched_at) for row in self.rows()], _ADDING)
        if any(posts < 0 for _, posts, _ in self._changes.values()):
            connection.execute(delete(rollups).where(rollups.c.touched_at == touched_at, rollups.c.posts == 0))
