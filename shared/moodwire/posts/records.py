"""Reading decoded records as posts. REST and Kafka use this reader as it is; files add guessing to it."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.posts import platforms
from moodwire.posts.fields import checked_meta, checked_name, checked_text, parse_json, type_name, without_surrogates
from moodwire.posts.layout import HANDLE_NAMES, USUAL_NAMES, Cells, Fields, Layout, find_role, reach, unboxed
from moodwire.posts.platforms.connect import UNCHANGED, DeletedRow, UpdatedRow, holds_change
from moodwire.posts.platforms.plain import Plain, Record, first
from moodwire.posts.post import MAX_TEXT_CHARACTERS, AuthorDeletion, Deletion, Event, Post, Refusal
from moodwire.posts.times import format_time, is_credible, parse_time
from moodwire.text.repair import repair

DEEPEST_ENVELOPE = 5
MOST_FIELDS = 2_000
_RETWEET = re.compile(r"RT (@\w+)")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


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
        # A Protobuf message of one string is a line feed, a length and the string, so it may all be printable.
        is_lone_field = len(value) > 2 and value[0] == ord("\n") and value[1] == len(value) - 2
        if is_lone_field or _CONTROL.search(text):
            raise InvalidInput("binary, not JSON or text; Avro and Protobuf need --schema-registry") from None
        if text.lstrip().startswith(("{", "[{")):
            raise
        return text


class RecordReader:
    """Gives the posts and deletions in a decoded record: none for a notice, a refusal for what is wrong."""

    def __init__(self, fields: Fields | None = None) -> None:
        self.fields = fields or Fields()
        self._layouts = lru_cache(maxsize=256)(self._new_layout)

    def __call__(self, record: object, depth: int = 0, most: int = sys.maxsize) -> Sequence[Event | Refusal]:
        """An envelope is read no further once it has given `most` events."""
        try:
            if isinstance(record, str):
                return [_new_post(record)]
            if not isinstance(record, dict):
                return self._read_change(record, depth, most)
            if not platforms.MARKERS.isdisjoint(record) and (inner := self.unwrapped(record, depth)) is not None:
                return self._read_each(inner, depth + 1, most)
            if record.get("deleted") is True and "text" not in record:
                return [_deletion(record)]
            return [self._post(record)]
        except InvalidInput as error:
            return [self._refusal(record, error)]

    def unwrapped(self, record: Record, depth: int = 0) -> list[Any] | None:
        """The records inside a platform's record or an envelope. None for a plain one."""
        if depth >= DEEPEST_ENVELOPE or self.is_final(record):
            return None
        inner = platforms.read(record)
        return platforms.enveloped(record) if inner is None else inner

    def is_final(self, record: Record) -> bool:
        """Whether the record is a post as it stands, even if it looks like a platform's."""
        if isinstance(record, Plain):
            return True
        is_flagged = self.fields.text is not None and reach(record, self.fields.text.split(".")) is not None
        return is_flagged and not holds_change(record)

    def _read_each(self, records: Sequence[object], depth: int, most: int) -> list[Event | Refusal]:
        events: list[Event | Refusal] = []
        for record in records:
            events += self(record, depth, most - len(events))
            if len(events) >= most:
                break
        return events

    def _read_change(self, record: object, depth: int, most: int) -> Sequence[Event | Refusal]:
        if isinstance(record, UpdatedRow):
            return self._read_update(record, depth, most)
        if isinstance(record, DeletedRow):
            return [self._deleted_row(record.row)]
        raise InvalidInput(f"a post must be an object or a string, not {type_name(record)}")

    def _read_update(self, update: UpdatedRow, depth: int, most: int) -> Sequence[Event | Refusal]:
        events = [
            event for event in self(update.row, depth, most) if not isinstance(event, Post) or event.text != UNCHANGED
        ]
        for event in events:
            if isinstance(event, Post) and update.updated_at is not None:
                event.version = parse_time(update.updated_at, "ts_ms")
        return events

    def _deleted_row(self, row: Any) -> Deletion:
        path = find_role("id", list(row), self.fields) if isinstance(row, dict) else None
        if path and (post_id := checked_name(unboxed(reach(row, path)), "id")):
            return Deletion(post_id)
        raise InvalidInput("a deleted row needs its id in `before`; name the field with --id-field")

    def _refusal(self, record: object, error: InvalidInput) -> Refusal:
        refusal = Refusal(str(error))
        with suppress(InvalidInput):
            refusal.id = checked_name(reach(record, ("id",)), "id")
        return refusal

    def layout(self, record: Record) -> Layout:
        return self._layouts(tuple(record))

    def _new_layout(self, keys: tuple[str, ...]) -> Layout:
        return Layout(keys, {role: find_role(role, keys, self.fields) for role in USUAL_NAMES}, self.fields)

    def _post(self, record: Record) -> Post:
        if len(record) > MOST_FIELDS:
            raise InvalidInput(f"a post may have at most {MOST_FIELDS:,} fields")
        layout = self.layout(record)
        post = _new_post(self._text(record, layout))
        for role, path in layout.besides_text:
            value = record[path[0]] if len(path) == 1 else reach(record, path)
            if value is None:
                continue
            try:
                if role == "created_at":
                    post.created_at = self._time(value, record, layout)
                elif role == "edited_at":
                    post.version = self._edit_time(value, record)
                elif (name := self._name(role, value, record)) is not None:
                    setattr(post, role, name)
            except InvalidInput as error:
                if role not in layout.guessed or isinstance(error, AmbiguousInput):
                    raise
        if layout.others:
            meta = {key: record[key] for key in layout.others}
            if isinstance(meta.get("meta"), dict):
                meta = {**meta.pop("meta"), **meta}
            post.meta = checked_meta(meta)
        return post

    def _text(self, record: Record, layout: Layout) -> object:
        path = layout.paths["text"]
        return record[path[0]] if len(path) == 1 else reach(record, path)

    def _name(self, role: str, value: Any, record: Record) -> str | None:
        if isinstance(value, dict):
            value = first(value, *HANDLE_NAMES) if role == "author" else unboxed(value)
        return checked_name(value, role)

    def _edit_time(self, value: Any, record: Record) -> int:
        return 0 if value == "" else parse_time(unboxed(value), "edited_at", self.fields.day_first)

    def _time(self, value: Any, record: Record, layout: Layout) -> int | None:
        if value == "":
            return None
        moment = parse_time(unboxed(value), day_first=self.fields.day_first)
        return moment if "created_at" not in layout.guessed or is_credible(moment, value) else None


def _new_post(written: object) -> Post:
    if isinstance(written, str) and len(written) <= MAX_TEXT_CHARACTERS:
        text = checked_text(repair(written))
    else:
        text = checked_text(written)
    post = Post(text)
    if text != written:
        post.as_sent = without_surrogates(str(written))
    if text[:4] == "RT @" and (found := _RETWEET.match(text, 0, 64)):
        post.repost_of = found[1]
    return post


def _deletion(record: Record) -> Deletion | AuthorDeletion:
    if post_id := checked_name(record.get("id"), "id"):
        return Deletion(post_id)
    # Erasing an author is too grave to infer, so nothing else may be in the record, and no table's row will do.
    is_erasure = record.keys() == {"author", "deleted"} and not isinstance(record, Cells)
    if is_erasure and (author := checked_name(record["author"], "author")):
        return AuthorDeletion(author)
    raise InvalidInput("a deletion needs an id, or an author and nothing else")


def as_record(event: Event) -> Record:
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
        "author_id": event.author_id,
        "fallback_id": event.fallback_id,
        "repost_of": event.repost_of,
        "meta": event.meta,
    }
    return {key: value for key, value in record.items() if value is not None}
