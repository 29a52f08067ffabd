"""Opening a file of posts: its compression, encoding and form."""

import io
import re
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import chardet
from xopen import xopen

from moodwire.errors import InvalidInput
from moodwire.files import delimited, json_values, tables, x_archive
from moodwire.files.lines import Numbered, plain_lines
from moodwire.files.tables import Table
from moodwire.posts.guessing.wrappers import Unwrapper
from moodwire.posts.layout import Fields
from moodwire.posts.records import RecordReader

FORMATS = ("jsonl", "json", "csv", "xlsx", "parquet", "lines")
_SIGNATURES = {b"PAR1": "parquet", b"PK\3\4": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = ("cp1252", "iso8859-1", "cp1251", "gb18030")
_WESTERN = ("windows-1252", "iso-8859-1")
_HEAD_BYTES = 1 << 18


@dataclass(frozen=True)
class FileOptions:
    fields: Fields = Fields()  # noqa: RUF009 (frozen)
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None


class OpenFile:
    """`table.records` are the file's records as it has them. `stack` closes it."""

    def __init__(self, path: Path, options: FileOptions, stack: ExitStack) -> None:
        if options.format not in (None, *FORMATS):
            raise InvalidInput(f"--format must be one of {', '.join(FORMATS)}")
        self._path, self._options = path, options
        is_stdin = str(path) == "-"
        self._raw: IO[bytes] = sys.stdin.buffer if is_stdin else stack.enter_context(path.open("rb"))
        self._size = path.stat().st_size if not is_stdin and self._raw.seekable() else 0
        self.is_live = not self._size
        self.is_compressed = (unpacked := xopen(self._raw, "rb", threads=0)) is not self._raw

        data: Any = io.BufferedReader(_Unpacked(unpacked, self.is_live), _HEAD_BYTES)
        head = data.peek(_HEAD_BYTES)  # of a pipe, only what has come so far
        self.encoding = "utf-8"
        self.format = options.format or _SIGNATURES.get(head[:4])
        if self.format in ("parquet", "xlsx"):
            self.table = self._binary_table(self._seekable(data, stack))
        else:
            self.table = self._text_table(data, head)

    def fraction_read(self) -> float | None:
        return self._raw.tell() / self._size if self._size and not self._raw.closed else None

    def _seekable(self, data: IO[bytes], stack: ExitStack) -> IO[bytes]:
        source = self._raw
        if self.is_live or self.is_compressed:
            source = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(data, source)
        source.seek(0)
        return source

    def _binary_table(self, source: IO[bytes]) -> Table:
        if self.format == "parquet":
            from moodwire.files.parquet import read_parquet

            return read_parquet(source)
        from moodwire.files.workbooks import read_workbook

        return read_workbook(source, self._options.fields, self._options.sheet)

    def _text_table(self, data: IO[bytes], head: bytes) -> Table:
        fields = self._options.fields
        self.encoding = self._options.encoding or _detected_encoding(head)
        try:
            text = io.TextIOWrapper(data, _codec(self.encoding), "surrogateescape")
        except LookupError:
            raise InvalidInput(f"--encoding {self.encoding} is not a known encoding") from None
        start = head.decode(text.encoding, "replace")
        self.format = self.format or self._text_format(start, is_whole=len(head) < _HEAD_BYTES)
        if self.format == "csv":
            return delimited.read_delimited(text, fields)
        if self.format == "lines":
            return Table(plain_lines(text))
        if self.format == "jsonl":
            return Table(json_values.line_records(text))
        records = json_values.document_records(text, Unwrapper(RecordReader(fields)).holds_posts)
        if json_values.ARCHIVE_PREFIX.match(start) and not self.is_live:
            return Table(x_archive.completed(records, self._path.parent))
        return _table_if_rows(records, fields)

    def _text_format(self, start: str, *, is_whole: bool) -> str:
        suffixes = {suffix.lower() for suffix in self._path.suffixes[-2:]}
        if suffixes & {".csv", ".tsv", ".tab"}:
            return "csv"
        lines = io.StringIO(start, None).readlines()[: tables.HEADER_WITHIN]
        content = [line for line in lines if line.strip() and not line.startswith(json_values.COMMENTS)]
        opening = "".join(content).strip()
        is_named_lines = bool(suffixes & {".jsonl", ".ndjson"})
        is_named_json = is_named_lines or ".json" in suffixes
        is_array = re.match(r'\[\s*[{"]|\[\s*\[\s*[\d{"]', opening) or (is_named_json and opening.startswith("["))
        if is_array or json_values.ARCHIVE_PREFIX.match(opening) or re.match(r"\{\s*\n", opening):
            return "json"
        if is_named_json or re.match(r'\{\s*"', opening):
            # One object may fill a long line, or go on past its first.
            is_one_long_line = len(content) == 1 and not is_whole
            runs_on = len(content) > 1 and content[0].rstrip().endswith(("[", "{", '",'))
            return "json" if (is_one_long_line or runs_on) and not is_named_lines else "jsonl"
        fields = self._options.fields
        return "csv" if fields.text or delimited.is_table(lines, fields) else "lines"


def _detected_encoding(head: bytes) -> str:
    # JSON is Unicode by its standard, so there one bad byte spoils one line and not the file's reading.
    is_unicode = head.isascii() or re.match(rb'\s*(\[\s*)?\{\s*"', head)
    candidates = _UNICODE if is_unicode else _UNICODE + _LEGACY
    found = chardet.detect(head, max_bytes=_HEAD_BYTES, include_encodings=candidates, no_match_encoding="utf-8")
    encoding = found["encoding"] or "utf-8"
    return "Windows-1252" if encoding.lower() in _WESTERN else encoding


def _codec(encoding: str) -> str:
    if encoding != "Windows-1252":
        return encoding
    import ftfy.bad_codecs  # noqa: F401 (it registers the codec)

    return "sloppy-windows-1252"  # as Windows reads it: Python's own refuses five of the bytes


def _table_if_rows(records: Numbered, fields: Fields) -> Table:
    """An array of arrays is a table."""
    first = list(islice(records, 1))
    records = chain(first, records)
    if first and isinstance(cells := first[0][1], list) and not any(isinstance(cell, dict) for cell in cells):
        return tables.read_table(((line, row if isinstance(row, list) else [row]) for line, row in records), fields)
    return Table(records)


class _Unpacked(io.RawIOBase):
    """Gives every decompressor's own errors one type."""

    def __init__(self, data: Any, is_live: bool) -> None:
        self._read = data.read1 if is_live else data.read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            block = self._read(len(buffer))
        except Exception as error:
            raise InvalidInput(f"cannot be read to its end: {error}") from None
        buffer[: len(block)] = block
        return len(block)
