"""Posts as Python programs hold them: strings, mappings, `Post`s and DataFrames."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from moodwire.posts.fields import checked_name
from moodwire.posts.guessing.reader import GuessingReader
from moodwire.posts.guessing.wrappers import Unwrapper
from moodwire.posts.layout import Cells
from moodwire.posts.platforms import MARKERS
from moodwire.posts.post import Event, Post, Refusal

_ROWS_LOOKED_AT = 2_000


def as_events(posts: Iterable[Any], topic: str | None = None) -> Iterator[Event | Refusal]:
    """`topic` serves the posts that name none."""
    topic = checked_name(topic, "topic")
    sample: list[dict[str, Any]] = []
    if isinstance(posts, str | Mapping | Post):  # iterating one of these would score its letters or keys
        posts = [posts]
    elif hasattr(posts, "columns") and hasattr(posts, "to_dict"):
        posts = rows = [Cells(_with_nulls(row)) for row in posts.to_dict("records")]
        sample += rows[:_ROWS_LOOKED_AT]
    reader = GuessingReader(sample=sample)
    unwrap = Unwrapper(reader)
    for item in posts:
        for event in reader(item) if isinstance(item, str | Cells) else _events_of(item, reader, unwrap):
            if topic and isinstance(event, Post) and not event.topic:
                event = replace(event, topic=topic)
            yield event


def _events_of(item: Any, reader: GuessingReader, unwrap: Unwrapper) -> Sequence[Event | Refusal]:
    if isinstance(item, Event | Refusal):
        return [item]
    if not isinstance(item, Mapping):
        return reader("" if _is_missing(item) else item)
    try:
        records = unwrap(_with_nulls(item))
    except TypeError:  # a nested object with a key that is no string, which JSON cannot hold
        records = [_with_nulls(item)]
    return [event for record in records for event in reader(Cells(record) if _is_row(record) else record)]


def _is_row(record: Any) -> bool:
    """A mapping is often a table's row, where a missing text is an empty post."""
    if type(record) is not dict or "deleted" in record:
        return False
    return MARKERS.isdisjoint(record) or ("text" in record and record["text"] is None and "content" not in record)


def _with_nulls(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): None if _is_missing(value) else value for key, value in mapping.items()}


def _is_missing(value: object) -> bool:
    if isinstance(value, str):
        return False
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")
