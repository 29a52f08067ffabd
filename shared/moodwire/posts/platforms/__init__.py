"""Records as platforms send them, turned into plain ones.

Each module has `MARKERS`, the keys that its records can be told by, and `read`, which gives the records inside:
an empty list for a notice, and None for a record that is not its own.
"""

from typing import Any

from moodwire.posts.layout import Cells
from moodwire.posts.platforms import bluesky, connect, mastodon, x
from moodwire.posts.platforms.plain import Record

_PLATFORMS = (connect, x, bluesky, mastodon)
_LISTS = ("data", "items", "posts", "tweets", "statuses", "results")

MARKERS = frozenset(_LISTS).union(*(platform.MARKERS for platform in _PLATFORMS))
_OBJECT_COLUMNS = (MARKERS | {"commit", "record"}) - {"meta"}


def read(record: Record) -> list[Any] | None:
    if isinstance(record, Cells) and not _is_platform_row(record):
        return None
    for platform in _PLATFORMS:
        inner: list[Any] | None = None if platform.MARKERS.isdisjoint(record) else platform.read(record)
        if inner is not None:
            return inner
    return None


def enveloped(record: Record) -> list[Any] | None:
    """What an API's usual envelope holds, such as `{"data": [...]}`."""
    if "text" in record or isinstance(record, Cells):
        return None
    if isinstance(record.get("data"), dict):
        return [record["data"]]
    return next((record[key] for key in _LISTS if isinstance(record.get(key), list)), None)


def _is_platform_row(row: Cells) -> bool:
    """A column called `id_str` does not make a table a platform's. Objects in its cells do, as in Parquet."""
    if mastodon.is_status(row) and "visibility" in row:
        return True
    return any(isinstance(row.get(key), dict | list) for key in _OBJECT_COLUMNS.intersection(row))
