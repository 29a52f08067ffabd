"""Posts as Python programs hold them: strings, mappings, `Post`s and DataFrames."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from moodwire.posts.fields import checked_name
from moodwire.posts.layout import Cells
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.records import RecordReader


def as_events(posts: Iterable[Any], topic: str | None = None) -> Iterator[Event | Refusal]:
    """`topic` serves the posts that name none."""
    topic = checked_name(topic, "topic")
    if isinstance(posts, str | Mapping | Post):  # iterating one of these would score its letters or keys
        posts = [posts]
    elif hasattr(posts, "columns") and hasattr(posts, "to_dict"):
        posts = posts.to_dict("records")
    read_record = RecordReader()
    for item in posts:
        for event in read_record(item) if isinstance(item, str) else _events_of(item, read_record):
            if topic and isinstance(event, Post) and not event.topic:
                event = replace(event, topic=topic)
            yield event


def _events_of(item: Any, read_record: RecordReader) -> Sequence[Event | Refusal]:
    if isinstance(item, Event | Refusal):
        return [item]
    if not isinstance(item, Mapping):
        return read_record("" if _is_missing(item) else item)
    return read_record(Cells({str(key): None if _is_missing(value) else value for key, value in item.items()}))


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")
