"""Counts by the minute, changed in the posts' own transaction."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, delete

from moodwire.posts.result import Verdict
from moodwire.posts.times import MINUTE, now
from moodwire_services.store import periods
from moodwire_services.store.bulk import among, insert_columns
from moodwire_services.store.dimensions import POST_DIMENSIONS, ROLLED_UP, VERDICT_DIMENSIONS
from moodwire_services.store.stored import StoredPost, target_verdicts
from moodwire_services.store.tables import ALL_TARGETS, ALL_TOPIC_IDS, SCORE_SCALE, rollups

KEY_COLUMNS = ("topic", "topic_id", "bucket", *ROLLED_UP)
_ADDING = (
    f"ON CONFLICT ({', '.join(KEY_COLUMNS)}) DO UPDATE SET "
    "posts = rollups.posts + excluded.posts, score_sum = rollups.score_sum + excluded.score_sum"
)

Key = tuple[Any, ...]  # the values of KEY_COLUMNS


def whole_scores(verdicts: Iterable[Verdict]) -> list[int]:
    return [round((verdict["score"] or 0) * SCORE_SCALE) for verdict in verdicts]


class RollupChanges:
    """A post whose minute has been merged is still taken out of that minute. Queries never part the two buckets."""

    def __init__(self) -> None:
        self._posts: dict[Key, int] = {}
        self._score_sums: dict[Key, int] = {}
        self._spellings = {ALL_TARGETS: ""}

    def count(self, posts: Sequence[StoredPost], sign: int) -> None:
        """A post counts once in the total and once for each target; each of these again for its detected topic."""
        counted = list(posts)
        keys = [ALL_TARGETS] * len(posts)
        verdicts: list[Verdict] = [post.result for post in posts]
        for post in posts:
            if post.result["topic"] or post.result["targets"]:
                for key, verdict in target_verdicts(post.result).items():
                    counted.append(post)
                    keys.append(key)
                    verdicts.append(verdict)
                    self._spellings.setdefault(key, verdict["topic"] or key)

        rows = zip(
            keys,
            [post.result["topic_id"] for post in counted],
            [post.identity.created_at // MINUTE * MINUTE for post in counted],
            *(map(one.value, verdicts) for one in VERDICT_DIMENSIONS if one.rolled_up),
            *(map(one.value, counted) for one in POST_DIMENSIONS if one.rolled_up),
            strict=True,
        )
        scores: dict[Key, list[int]] = {}
        for row, score in zip(rows, whole_scores(verdicts), strict=True):
            scores.setdefault(row, []).append(score)
        for (key, topic_id, *rest), own in scores.items():
            self.add((key, ALL_TOPIC_IDS, *rest), sign * len(own), sign * sum(own))
            if topic_id is not None:
                self.add((key, topic_id, *rest), sign * len(own), sign * sum(own))

    def add(self, key: Key, posts: int, score_sum: int) -> None:
        self._posts[key] = self._posts.get(key, 0) + posts
        self._score_sums[key] = self._score_sums.get(key, 0) + score_sum

    def move(self, row: Any, bucket: int) -> None:
        """Adds a row of the rollups to another bucket."""
        self._spellings.setdefault(row.topic, row.spelling)
        key = tuple(bucket if name == "bucket" else getattr(row, name) for name in KEY_COLUMNS)
        self.add(key, row.posts, row.score_sum)

    def write(self, connection: Connection) -> set[int]:
        """Gives the buckets that changed."""
        changed = [key for key, posts in self._posts.items() if posts or self._score_sums[key]]
        if not changed:
            return set()
        columns: dict[str, Sequence[Any]] = dict(zip(KEY_COLUMNS, zip(*changed, strict=True), strict=True))
        columns["spelling"] = [self._spellings[topic] for topic in columns["topic"]]
        columns["posts"] = [self._posts[key] for key in changed]
        columns["score_sum"] = [self._score_sums[key] for key in changed]
        insert_columns(connection, rollups, columns, _ADDING)

        shrunk = {bucket for bucket, posts in zip(columns["bucket"], columns["posts"], strict=True) if posts <= 0}
        if shrunk:
            is_empty = (rollups.c.posts == 0) & (rollups.c.score_sum == 0)
            connection.execute(delete(rollups).where(among(connection, rollups.c.bucket, shrunk), is_empty))
        return set(columns["bucket"])


def recount(connection: Connection, old: Sequence[StoredPost], new: Sequence[StoredPost], *, is_arrival: bool) -> None:
    """Takes the old posts out of the counts, and puts the new ones in."""
    changes = RollupChanges()
    changes.count(old, -1)
    changes.count(new, 1)
    buckets = changes.write(connection)
    periods.touch(connection, set(map(periods.period_of, buckets)), now(), is_arrival=is_arrival)
