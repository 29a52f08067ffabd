"""The one reader of records, whether they come by Kafka, REST or file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.posts import platforms
from moodwire.posts.fields import checked_meta, checked_name, checked_text, parse_json, type_name
from moodwire.posts.layout import Cells, Fields, Layout, reach
from moodwire.posts.post import AuthorDeletion, Deletion, Event, Post, Refusal
from moodwire.posts.times import format_time, parse_time

_RETWEET = re.compile(r"RT (@\w+)")
_ROUNDED_ID = re.compile(r"\d[.,]?\d*[eE]\+\d+")
_NO_VALUE = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "-"))
_DEEPEST_ENVELOPE = 4
_MOST_FIELDS = 2_000


def decode_record(value: bytes | None) -> Any:
    """A Kafka record's value: JSON, or else a post in plain text."""
    if value is None:
        raise InvalidInput('the record has no value; to delete a post, send {"id": ..., "deleted": true}')
    try:
        text = value.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"not UTF-8 text: {error.reason} at byte {error.start}") from None
    try:
        return parse_json(text)
    except InvalidInput:
        if text.lstrip().startswith(("{", "[{")):
            raise
        if "\0" in text:
            raise InvalidInput("neither JSON nor text; Avro, Protobuf and UTF-16 records are not read") from None
        return text


class RecordReader:
    """Gives the posts and deletions in a decoded record: none for a notice, a refusal for what is wrong."""

    def __init__(self, fields: Fields | None = None, *, stop_if_ambiguous: bool = False) -> None:
        self.fields = fields = fields or Fields()
        self._stop_if_ambiguous = stop_if_ambiguous
        self.layout = lru_cache(maxsize=64)(lambda keys: Layout(keys, fields))

    def __call__(self, record: object, depth: int = 0) -> Sequence[Event | Refusal]:
        try:
            if isinstance(record, str):
                return [_marked_if_retweet(Post(checked_text(record)))]
            if not isinstance(record, dict):
                raise InvalidInput(f"a post must be an object or a string, not {type_name(record)}")
            if (inner := self.unwrapped(record, depth)) is not None:
                return [event for item in inner for event in self(item, depth + 1)]
            if record.get("deleted") is True and "text" not in record:
                if post_id := checked_name(record.get("id"), "id"):
                    return [Deletion(post_id)]
                raise InvalidInput("a deletion needs an id")
            return [_marked_if_retweet(self._post(record))]
        except InvalidInput as error:
            if self._stop_if_ambiguous and isinstance(error, AmbiguousInput):
                raise
            refusal = Refusal(str(error))
            with suppress(InvalidInput):
                refusal.id = checked_name(reach(record, ("id",)), "id")
            return [refusal]

    def unwrapped(self, record: dict[str, Any], depth: int = 0) -> list[Any] | None:
        if platforms.MARKERS.isdisjoint(record) or depth >= _DEEPEST_ENVELOPE:
            return None
        if self.fields.text and reach(record, self.fields.text.split(".")) is not None:
            return None
        if isinstance(record, Cells) and any(isinstance(value, str) for value in map(record.get, ("id_str", "uri"))):
            return None  # a table's `id_str` or `uri` column does not make it a platform's record
        return platforms.unwrap(record)

    def _post(self, record: dict[str, Any]) -> Post:
        if len(record) > _MOST_FIELDS:
            raise InvalidInput(f"a post may have at most {_MOST_FIELDS:,} fields")
        layout, is_row = self.layout(tuple(record)), isinstance(record, Cells)
        post = Post("")
        for role, path in layout.paths.items():
            value = record[path[0]] if len(path) == 1 else reach(record, path)
            if role == "text":
                post.text = checked_text(_cell_text(value) if is_row else value)
            elif value is not None and not (is_row and _is_no_value(role, value)):
                try:
                    self._set(post, role, value, is_row)
                except InvalidInput as error:
                    if role not in layout.guessed or isinstance(error, AmbiguousInput):
                        raise
        if layout.others:
            meta = {key: record[key] for key in layout.others}
            if isinstance(meta.get("meta"), dict):
                meta = {**meta.pop("meta"), **meta}
            post.meta = checked_meta(meta)
        return post

    def _set(self, post: Post, role: str, value: Any, is_row: bool) -> None:
        if role == "id" and isinstance(value, str) and value.endswith(".0") and value[:-2].isdecimal() and is_row:
            post.id = checked_name(value[:-2], role)  # as pandas writes a column of whole numbers that has a gap
        elif role not in ("created_at", "edited_at"):
            setattr(post, role, checked_name(value, role))
        elif value != "":
            setattr(post, "version" if role == "edited_at" else role, parse_time(value, role, self.fields.day_first))


def _cell_text(value: Any) -> Any:
    return "" if value is None else value if isinstance(value, str | list | dict | bytes) else str(value)


def _is_no_value(role: str, value: Any) -> bool:
    # An id that a spreadsheet has rounded would make many posts into one, so it counts as none.
    if isinstance(value, float):
        return role == "id" and abs(value) >= 2**53
    return isinstance(value, str) and (
        value.strip().lower() in _NO_VALUE or (role == "id" and bool(_ROUNDED_ID.fullmatch(value)))
    )


def _marked_if_retweet(post: Post) -> Post:
    if post.text.startswith("RT @") and not post.repost_of and (found := _RETWEET.match(post.text, 0, 64)):
        post.repost_of = found[1]
    return post


def as_record(event: Event) -> dict[str, Any]:
    """The plain record that reads back as this event."""
    if isinstance(event, Deletion):
        return {"id": event.id, "deleted": True}
    if isinstance(event, AuthorDeletion):
        return {"author": event.author, "deleted": True}
    record = {
        "id": event.id,
        "text": event.text,
        "topic": event.topic,
        "created_at": None if event.created_at is None else format_time(event.created_at),
        "edited_at": format_time(event.version) if event.version else None,
        "lang": event.lang,
        "author": event.author,
        "repost_of": event.repost_of,
        "meta": event.meta,
    }
    return {key: value for key, value in record.items() if value is not None}
