"""The reader for files and the library, which works out what the fields are from a sample of records."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.posts.fields import checked_name
from moodwire.posts.guessing import columns as find
from moodwire.posts.guessing.dates import TimeColumns, time_column, time_columns
from moodwire.posts.guessing.values import Column, is_no_value
from moodwire.posts.layout import USUAL_NAMES, Cells, FieldPath, Fields, Layout, find_given, find_role, reach
from moodwire.posts.platforms.plain import Plain, Record, first
from moodwire.posts.post import Refusal
from moodwire.posts.records import MOST_FIELDS, RecordReader
from moodwire.posts.times import is_credible, parse_time
from moodwire.text.language_tags import tagged_language
from moodwire.text.repair import has_backslash_escapes, repair, undo_backslash_escapes

_MOST_LAYOUTS = 1_000
_OWN_NAMES = frozenset(USUAL_NAMES)
_PROGRAMMING_LANGUAGES = ("go", "js", "py", "ts", "vb")
_PLACEHOLDERS = ("[deleted]", "[removed]")
_ROUNDED_ID = re.compile(r"\d[.,]?\d*[eE]\+\d+")
# As a spreadsheet is kept from rounding an id, and as pandas writes whole numbers in a column that has a gap.
_GUARDED_ID = re.compile(r'=?"([^"]+)"|\'(\d+)|(\d+)\.0')


class GuessedLayout(Layout):
    time: TimeColumns | None = None
    title: str | None = None  # on a forum, this field is all the text of a post with no body
    joins_title = False  # and whether it opens the text of the others
    has_escapes = False


class GuessingReader(RecordReader):
    """Without a sample, each new set of fields is judged by the first record that has it.

    With `stop_if_ambiguous`, an ambiguity is raised, since every row of a file would meet it again.
    """

    def __init__(
        self, fields: Fields | None = None, sample: Sequence[Record] = (), *, stop_if_ambiguous: bool = False
    ) -> None:
        super().__init__(fields)
        self._stop_if_ambiguous = stop_if_ambiguous
        self._sample = sample = [record for record in sample if len(record) <= MOST_FIELDS]
        self._sampled_keys = {key for record in sample for key in record}
        self._columns: dict[str, Column] = {}
        self._guessed_layouts: dict[tuple[str, ...], GuessedLayout] = {}
        self.first_layout: GuessedLayout | None = None

    def layout(self, record: Record) -> Layout:
        if type(record) is Plain:
            return super().layout(record)
        keys = tuple(record)
        if (layout := self._guessed_layouts.get(keys)) is None:
            if len(self._guessed_layouts) >= _MOST_LAYOUTS:
                self._guessed_layouts.clear()
            layout = self._guessed_layouts[keys] = self._guess(record)
            self.first_layout = self.first_layout or layout
        return layout

    def _column(self, key: str, record: Record) -> Column:
        if key not in self._sampled_keys:
            return Column(key, [record[key]])
        if key not in self._columns:
            self._columns[key] = Column(key, [sampled.get(key) for sampled in self._sample])
        return self._columns[key]

    def _guess(self, record: Record) -> GuessedLayout:
        keys, is_table = list(record), isinstance(record, Cells)
        if not self._sample and self.fields == Fields() and _OWN_NAMES.issuperset(keys):
            return GuessedLayout(keys, {key: (key,) for key in keys}, self.fields)
        columns = [self._column(key, record) for key in keys]
        by_name = dict(zip(keys, columns, strict=True))
        paths: dict[str, FieldPath | None] = {}
        for role in ("text", "id", "created_at"):
            if (given := self.fields.given(role)) and (given == "none" or find_given(given, keys)):
                paths[role] = find_role(role, keys, self.fields)
        if "text" not in paths:
            paths["text"] = _path(find.text_column(columns, by_content=self._may_go_by_content()))
        text = by_name[paths["text"][0]] if paths["text"] else None
        others = [column for column in columns if column is not text]
        if "id" not in paths:
            paths["id"] = _path(find.id_column(others, text))
        if "created_at" not in paths:
            paths["created_at"] = _path(self._time_column(others, is_table) if text else None)
        paths |= _author_paths(others, text)
        paths |= {
            role: find_role(role, keys, self.fields) for role in ("edited_at", "topic", "fallback_id", "repost_of")
        }
        paths["lang"] = _path(next(iter(find.named(("lang", "language"), others)), None))

        layout = GuessedLayout(keys, paths, self.fields)
        if path := paths["created_at"]:
            column = by_name[path[0]]
            column = Column(path[-1], [reach(cell, path[1:]) for cell in column.cells]) if path[1:] else column
            layout.time = time_columns(column, others, self.fields.day_first, is_table=is_table)
        if text and text.plain_name in ("selftext", "body") and not self.fields.text:
            layout.joins_title = text.plain_name == "selftext"
            layout.title = next((column.name for column in find.named(("title",), others)), None)
        layout.has_escapes = bool(is_table and self._sample and text and _is_escaped(text))
        return layout

    def _may_go_by_content(self) -> bool:
        """In a file that names its text, a record without that name is a fault, and not another layout."""
        return bool(self._sample) and not self.fields.text and not any(map(_is_surely_text, self._sampled_keys))

    def _time_column(self, columns: Sequence[Column], is_table: bool) -> Column | None:
        try:
            return time_column(columns, is_table=is_table)
        except AmbiguousInput:
            if self._stop_if_ambiguous:
                raise
            return None

    def _refusal(self, record: object, error: InvalidInput) -> Refusal:
        if self._stop_if_ambiguous and isinstance(error, AmbiguousInput):
            raise error
        return super()._refusal(record, error)

    def _text(self, record: Record, layout: Layout) -> object:
        path = layout.paths["text"]
        text = record[path[0]] if len(path) == 1 else reach(record, path)
        if not isinstance(layout, GuessedLayout):
            return text
        if not isinstance(text, str):
            text = _as_text(text, isinstance(record, Cells))
        elif text in _PLACEHOLDERS:
            text = ""
        elif layout.has_escapes:
            text = undo_backslash_escapes(text)
        if layout.title and isinstance(title := record[layout.title], str):
            if text in ("", None):
                return title
            if layout.joins_title and isinstance(text, str):
                return f"{title}\n\n{text}"
        return text

    def _name(self, role: str, value: Any, record: Record) -> str | None:
        if isinstance(record, Cells):
            if is_no_value(value):
                return None
            if role in ("id", "author_id"):
                value = _id_in_cell(value)
        if role == "author" and isinstance(value, str):
            value = None if value in _PLACEHOLDERS else repair(value)
        elif role == "lang" and "lang" not in record:
            return _language_code(checked_name(value, role))
        return checked_name(value, role) if isinstance(value, str) else super()._name(role, value, record)

    def _edit_time(self, value: Any, record: Record) -> int:
        return 0 if is_no_value(value) else super()._edit_time(value, record)

    def _time(self, value: Any, record: Record, layout: Layout) -> int | None:
        if type(value) is str and value[10:11] == "T" and value[-1] == "Z":  # no other column can add to this
            return parse_time(value)
        if is_no_value(value):
            return None
        if not isinstance(layout, GuessedLayout) or layout.time is None:
            return super()._time(value, record, layout)
        moment = layout.time.read(value, record)
        return moment if "created_at" not in layout.guessed or is_credible(moment, value) else None


def _path(column: Column | None) -> FieldPath | None:
    return (column.name,) if column else None


def _is_surely_text(key: str) -> bool:
    return find.is_usual_text_name(key) and not key.lower().endswith("s")  # `comments` may be a count


def _author_paths(columns: Sequence[Column], text: Column | None) -> dict[str, FieldPath | None]:
    author, author_id = find.author_column(columns, text), find.author_id_column(columns)
    paths = {"author": _path(author), "author_id": _path(author_id)}
    if author and not author_id and author.values and isinstance(profile := author.values[0], dict):
        paths["author_id"] = next(((author.name, key) for key in ("id_str", "id", "did") if key in profile), None)
    return paths


def _is_escaped(text: Column) -> bool:
    """A program that writes line breaks as backslash and n leaves no real ones, and does it in row after row."""
    texts = [cell for cell in text.cells if isinstance(cell, str)]
    escaped = [cell for cell in texts if "\\" in cell and has_backslash_escapes(cell)]
    is_habit = len(escaped) > 1 or any("\\n\\n" in cell for cell in escaped)
    return is_habit and not any("\n" in cell for cell in texts)


def _as_text(value: Any, is_cell: bool) -> Any:
    if isinstance(value, list):  # rich text: strings, and objects that each style one
        pieces = [piece if isinstance(piece, str) else first(piece, "text") for piece in value]
        return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else value
    if not is_cell or isinstance(value, dict):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return "" if is_no_value(value) else str(value)


def _id_in_cell(value: Any) -> Any:
    # An id that a spreadsheet has rounded would make many posts into one, so it counts as none.
    if isinstance(value, float):
        return None if abs(value) >= 2**53 else value
    if isinstance(value, UUID | Decimal):
        value = str(value)
    if not isinstance(value, str) or value.isdecimal():
        return value
    if guarded := _GUARDED_ID.fullmatch(value):
        return guarded[1] or guarded[2] or guarded[3]
    return None if _ROUNDED_ID.fullmatch(value) else value


def _language_code(written: str | None) -> str | None:
    """From a language's name or tag. None for the rest, such as Python or SQL."""
    code = tagged_language(written) if written else None
    return code if code and len(code) == 2 and code not in _PROGRAMMING_LANGUAGES else None
