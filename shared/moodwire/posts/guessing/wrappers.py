"""Finding the records inside whatever an API or an export has wrapped round them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from moodwire.errors import InvalidInput
from moodwire.posts import platforms
from moodwire.posts.guessing.columns import is_text_name
from moodwire.posts.guessing.values import name_words
from moodwire.posts.layout import Cells, find_given, reach
from moodwire.posts.platforms.plain import Plain, Record
from moodwire.posts.records import RecordReader

_DEEPEST = 64  # a thread of replies goes down five levels for each one
# What is under these describes a post or the answer, or is somebody else's post.
_ASIDE_WORDS = frozenset(
    """
    includes user users author account profile entities media attachments embed embeds card links errors error
    warnings meta metadata rules schema quoted quote parent root reply retweeted pinned reactions
    """.split()
)


class PlatformItem(dict[str, Any]):
    """A record out of a platform's page or envelope. Its fields are the platform's, and not the user's columns."""


class _Found(NamedTuple):
    records: list[Any]
    is_nested_post: bool = False  # the first is one post within objects, whose other fields are its own too


def is_aside(key: str) -> bool:
    return not _ASIDE_WORDS.isdisjoint(name_words(key))


def is_plainly_a_post(record: Record) -> bool:
    return type(record.get("text")) is str and "action" not in record


class Unwrapper:
    def __init__(self, reader: RecordReader) -> None:
        self._reader, self._given = reader, reader.fields.text

    def __call__(self, record: Any, *, is_whole_file: bool = False) -> Sequence[Any]:
        """The records inside, none for a notice, or else the record itself."""
        if isinstance(record, dict) and is_plainly_a_post(record):
            return (record,)
        if isinstance(record, list):
            return [inner for item in record for inner in (self(item) if isinstance(item, dict) else [item])]
        if not isinstance(record, dict) or isinstance(record, Cells):
            return (record,)
        if is_whole_file and self.is_post(record) and "text" not in record and not self._reader.is_final(record):
            # Such as {"message": "ok", "comments": [...]}. With an id, it is a post with its replies.
            lists = {key: value for key, value in record.items() if isinstance(value, list)}
            if self._from_platform(record, 0) is None and (found := self._among_children(lists, 0)):
                own = {key: value for key, value in record.items() if key not in lists}
                return [own, *found.records] if "id" in own else found.records
        if found := self._search(record, 0):
            return found.records
        return (_longest_list(record, 0) if is_whole_file else None) or (record,)

    def is_post(self, record: Any) -> bool:
        if not isinstance(record, dict):
            return False
        if self._given:
            path = find_given(self._given, list(record))
            return path is not None and isinstance(reach(record, path), str | int | float)
        text = record.get("text")
        if isinstance(text, list) and not _holds_columns(record):
            return True
        return any(isinstance(value, str) and is_text_name(key) for key, value in record.items())

    def holds_posts(self, items: Sequence[Any]) -> bool:
        return any(isinstance(item, dict) and self._search(item, 1) for item in items)

    def _search(self, record: Record, depth: int) -> _Found | None:
        if depth > _DEEPEST:
            return None
        if record.get("type") == "service" and "action" in record:  # a chat's notice, such as that someone joined
            return _Found([])
        if self._reader.is_final(record):
            return _Found([record], is_nested_post=not isinstance(record, Plain))
        if (found := self._from_platform(record, depth)) is not None:
            return found
        if self.is_post(record) and platforms.enveloped(record) is None:
            return self._with_replies(record, depth)
        if rows := _transposed(record):
            return _Found(rows) if depth == 0 or any(map(self.is_post, rows)) else None
        return self._among_children(record, depth)

    def _from_platform(self, record: Record, depth: int) -> _Found | None:
        try:
            inner = platforms.read(record)
        except InvalidInput:  # the reader will meet it again, and report it
            return _Found([record])
        if inner is None:
            return None
        # One that has its text at the top may have the user's label beside it, so it is left whole.
        if self.is_post(record):
            return _Found([record])
        records, _ = self._in_list(inner, depth)
        return _Found([PlatformItem(item) if type(item) is dict else item for item in records])

    def _with_replies(self, post: Record, depth: int) -> _Found:
        replies = self._among_children({"replies": post["replies"]}, depth) if depth and "replies" in post else None
        if replies is None:
            return _Found([post], is_nested_post=True)
        own = {key: value for key, value in post.items() if key != "replies"}
        return _Found([own, *replies.records], is_nested_post=True)

    def _in_list(self, items: Sequence[Any], depth: int) -> tuple[list[Any], bool]:
        """Its records, and whether any is a post. The others stay, to be reported."""
        searched = [self._search(item, depth + 1) if isinstance(item, dict) else None for item in items]
        records = [
            record
            for item, found in zip(items, searched, strict=True)
            for record in (found.records if found else [item])
        ]
        return records, any(searched)

    def _among_children(self, record: Record, depth: int) -> _Found | None:
        children: dict[str, _Found] = {}
        for key, value in record.items():
            if not isinstance(value, dict | list) or is_aside(key):
                continue
            if isinstance(value, list):
                records, has_posts = self._in_list(value, depth)
                if has_posts:
                    children[key] = _Found(records)
            elif found := self._search(value, depth + 1):
                children[key] = found
        if not children:
            return None
        records = [inner for found in children.values() for inner in found.records]
        nested = [found for found in children.values() if found.is_nested_post]
        if len(nested) != 1:
            return _Found(records)
        post = nested[0].records[0]
        around = {key: value for key, value in record.items() if key not in children and key not in post}
        return _Found([{**around, **post}, *(inner for inner in records if inner is not post)], is_nested_post=True)


def _holds_columns(record: Record) -> bool:
    return all(isinstance(value, list) for value in record.values()) and len(set(map(len, record.values()))) == 1


def _transposed(record: Record) -> list[Any] | None:
    """The rows of a table that was saved by its columns, as pandas does."""
    names, rows = record.get("columns"), record.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [Cells(zip(map(str, names), row, strict=False)) for row in rows]
    columns = list(record.values())
    if len(columns) < 2 and not any(map(is_text_name, record)):
        return None
    if _holds_columns(record):
        rows = zip(*columns, strict=True)
    elif _holds_indexed_columns(record):
        rows = ([column[index] for column in columns] for index in columns[0])
    else:
        return None
    table = [Cells(zip(record, row, strict=True)) for row in rows]
    has_plain_column = any(isinstance(cell, str) for row in table for cell in row.values())
    return table if has_plain_column else None


def _holds_indexed_columns(record: Record) -> bool:
    index, *others = record.values()
    if not isinstance(index, dict) or not all(
        isinstance(other, dict) and other.keys() == index.keys() for other in others
    ):
        return False
    # Under other keys than row numbers, these may be the rows themselves.
    is_named = bool(others) and any(map(is_text_name, record)) and not any(map(is_text_name, index))
    return is_named or all(str(key).isdecimal() for key in index)


def _longest_list(record: Record, depth: int) -> list[Any] | None:
    """Where no name tells a post, its column may yet be found by content."""
    lists = []
    for key, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST and not is_aside(key):
            value = _longest_list(value, depth + 1)
        if not isinstance(value, list) or not value or is_aside(key):
            continue
        if isinstance(value[0], dict) or (isinstance(value[0], str) and is_text_name(key)):
            lists.append(value)
    return max(lists, key=len, default=None)
