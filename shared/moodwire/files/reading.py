"""Opening a file of posts, whatever its form, and reading it in bounded memory."""

import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet
from xopen import xopen

from moodwire.errors import InvalidInput
from moodwire.files import json_values, tables
from moodwire.posts.layout import Fields, find_role, is_text_column, reach
from moodwire.posts.post import Event, Refusal
from moodwire.posts.records import RecordReader
from moodwire.posts.times import shows_day_first

FORMATS = ("jsonl", "json", "csv", "xlsx", "parquet", "lines")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = ("cp1252", "cp1251", "gb18030")
_HEAD_BYTES = 1 << 18
_ROWS_LOOKED_AT = 2_000


@dataclass(frozen=True)
class FileOptions:
    fields: Fields = Fields()  # noqa: RUF009 (frozen)
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class Entry(NamedTuple):
    line: int
    record: Any  # as the file has it
    event: Event | Refusal


class PostFile:
    """Iterate for its entries, in order; `-` is standard input."""

    def __init__(self, path: str | Path, options: FileOptions | None = None) -> None:
        self._path, self._options = path, options or FileOptions()
        self._raw: IO[bytes] | None = None
        self._size = 0
        self.passed_over = 0
        self.encoding = "utf-8"

    def fraction_read(self) -> float | None:
        return self._raw.tell() / self._size if self._raw and self._size and not self._raw.closed else None

    def __iter__(self) -> Iterator[Entry]:
        try:
            with ExitStack() as stack:
                records, reader = self._with_reader(self._records(stack))
                for line, record in records:
                    events = [record] if isinstance(record, Refusal) else reader(record)
                    self.passed_over += not events
                    for event in events:
                        if isinstance(event, Refusal):
                            event.line = line
                        yield Entry(line, record, event)
        except (InvalidInput, OSError, EOFError, LookupError, UnicodeError, zlib.error, lzma.LZMAError) as error:
            raise InvalidInput(f"{self._path}: {getattr(error, 'strerror', None) or error}") from None

    def _records(self, stack: ExitStack) -> Iterator[tuple[int, Any]]:
        options = self._options
        raw: IO[bytes] = sys.stdin.buffer
        if str(self._path) != "-":
            raw = stack.enter_context(Path(self._path).open("rb"))  # noqa: SIM115
        self._raw = raw
        if raw.seekable() and raw is not sys.stdin.buffer:
            self._size = Path(self._path).stat().st_size
        data: Any = xopen(raw, "rb", threads=0)
        if self._size:
            head = data.read(_HEAD_BYTES)
            data.seek(0)
        else:  # a pipe: only what has come so far
            head = data.peek(_HEAD_BYTES)
        kind = options.format or (
            "parquet" if head[:4] == b"PAR1" else "xlsx" if head[:4] in (b"PK\3\4", b"\xd0\xcf\x11\xe0") else None
        )
        if kind in ("parquet", "xlsx"):
            source = data if self._size and data is raw else io.BytesIO(data.read())
            return (
                tables.parquet_records(source)
                if kind == "parquet"
                else tables.workbook_records(source, options.fields, options.sheet)
            )

        # JSON is Unicode by its standard, so there one bad byte spoils one line and not the file's reading.
        is_unicode = head.isascii() or re.match(rb'\s*(\[\s*)?\{\s*"', head)
        candidates = _UNICODE if is_unicode else _UNICODE + _LEGACY
        detected = chardet.detect(head, include_encodings=candidates, no_match_encoding="utf-8")["encoding"]
        self.encoding = encoding = options.encoding or detected or "utf-8"
        text = io.TextIOWrapper(data, encoding, "surrogateescape")
        match kind or self._text_format(head.decode(encoding, "replace")):
            case "jsonl":
                return json_values.line_records(text)
            case "json":
                return json_values.document_records(text)
            case "csv":
                return tables.delimited_records(text, options.fields)
            case "lines":
                return ((number, line.strip()) for number, line in enumerate(text, 1) if line.strip())
        raise InvalidInput(f"--format must be one of {', '.join(FORMATS)}")

    def _text_format(self, head: str) -> str:
        suffixes = {suffix.lower() for suffix in Path(self._path).suffixes[-2:]}
        if suffixes & {".csv", ".tsv", ".tab"}:
            return "csv"
        lines = io.StringIO(head, None).readlines()[: tables.HEADER_WITHIN]
        start = "".join(line for line in lines if not line.startswith(("```", "//", "#"))).strip()
        named_json = bool(suffixes & {".json", ".jsonl", ".ndjson"})
        if (
            json_values.ARCHIVE_PREFIX.match(start)
            or re.match(r'\[\s*[{"]|\{\s*\n', start)
            or (named_json and start[:1] == "[")
        ):
            return "json"
        if named_json or re.match(r'\{\s*"', start):
            return "jsonl"
        _, width = tables.find_delimiter(lines[:1], self._options.fields) or (None, 0)
        is_header = width > 1 and not re.search(r"\w+ \w+ \w+ \w+|[!?]", lines[0])
        return "csv" if is_header or (width == 1 and is_text_column(lines[0], self._options.fields)) else "lines"

    def _with_reader(self, records: Iterator[tuple[int, Any]]) -> tuple[Iterator[tuple[int, Any]], RecordReader]:
        """Looks ahead, where that does not hold up a live pipe, for what one row alone cannot settle."""
        fields, head = self._options.fields, list(islice(records, _ROWS_LOOKED_AT if self._size else 0))
        objects = [record for _, record in head if isinstance(record, dict)]
        keys = list(dict.fromkeys(key for record in objects for key in record))
        for role, flag in (
            ("text", "text"),
            ("id", "id"),
            ("created_at", "time"),
            ("topic", "topic"),
            ("label", "label"),
        ):
            given = getattr(fields, role)
            if objects and given not in (None, "none") and not any(is_text_column(key, Fields(given)) for key in keys):
                raise InvalidInput(f"--{flag}-field names {given!r}, but the fields are: {', '.join(keys)[:200]}")
        if fields.day_first is None and (path := find_role("created_at", keys, fields)):
            orders = {shows_day_first(value) for record in objects if isinstance(value := reach(record, path), str)} - {
                None
            }
            fields = replace(fields, day_first=orders.pop()) if len(orders) == 1 else fields
        return chain(head, records), RecordReader(fields, stop_if_ambiguous=True)


def read_file(path: str | Path, **fields: Any) -> Iterator[Event | Refusal]:
    """A file's posts, lazily. Keywords such as `text="body"` name its fields."""
    return (entry.event for entry in PostFile(path, FileOptions(Fields(**fields))))
