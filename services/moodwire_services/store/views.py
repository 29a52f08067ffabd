"""Stored things as users see them, where more than one service shows them."""

from typing import Any

import orjson

from moodwire.posts.times import format_time
from moodwire.posts.labels import NEGATIVE
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.selection import Selection, newest_first

_POSTS_AN_ALERT = 5
_POSTS_CONSIDERED = 200


def alert_view(database: Database, row: AnyRow) -> dict[str, Any]:
    """The posts behind an alert are looked up each time, so that a deleted one is not shown."""
    behind = newest_first(database, Selection(row.since, row.until, row.topic, label=NEGATIVE), _POSTS_CONSIDERED)
    distinct = {post.result["text"]: post.result for post in behind}
    return {
        "id": row.id,
        **orjson.loads(row.document),
        "lasted_until": format_time(row.until),
        "raised_at": format_time(row.raised_at),
        "posts": sorted(distinct.values(), key=lambda result: result["score"])[:_POSTS_AN_ALERT],
    }
